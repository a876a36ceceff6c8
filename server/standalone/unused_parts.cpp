// Takes the place of what Galley never uses in libgit2 and libxml2, so that it is not linked.
#include <unicode/utypes.h>

#include <array>

extern "C" {

// libgit2's network code needs Kerberos, which has no archive, and takes 5 ms to read certificates.
// NOLINTBEGIN(bugprone-reserved-identifier)
bool git_http__expect_continue = false;
int git_mbedtls__set_cert_location(const char* /*file*/, const char* /*folder*/) {
  return -1;
}
// NOLINTEND(bugprone-reserved-identifier)
int git_mbedtls_stream_global_init() {
  return 0;
}
int git_transport_ssh_global_init() {
  return 0;
}
int git_transport_new(void* /*transport*/, void* /*remote*/, const char* /*url*/) {
  return -1;
}

// ICU's 30 MB of tables. libxml2 is only ever given UTF-8, and ICU refuses a header of zeros.
alignas(16) extern const std::array<char, 64> U_ICUDATA_ENTRY_POINT{};
}
