// Takes the place of libgit2's TLS, SSH and Kerberos transports. Galley uses libgit2 only for
// hashes, diffs, merges and attributes, and runs git itself for all that reaches a network. With
// these defined, the linker leaves out those parts of libgit2 1.5 and the libraries that they need,
// and starting libgit2 no longer parses all of the system's certificates.
#include <git2/errors.h>

extern "C" {

int git_mbedtls_stream_global_init() {
  return 0;
}

int git_transport_ssh_global_init() {
  return 0;
}

// The callers' arguments are never read, so they are not declared.
int git_http_auth_negotiate() {
  return GIT_ERROR;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): the name is libgit2's.
int git_mbedtls__set_cert_location() {
  return GIT_ERROR;
}

int git_mbedtls_stream_new() {
  return GIT_ERROR;
}

int git_mbedtls_stream_wrap() {
  return GIT_ERROR;
}

int git_smart_subtransport_ssh() {
  return GIT_ERROR;
}
}
