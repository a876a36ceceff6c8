#pragma once

#include <string_view>

/// The scripts that run inside the sandbox. They need only bash, `cat` and `sleep`, and hold no
/// secret. Each finds its files in `$SANDBOX_SSH`.
namespace galley::sandbox::ssh {

/// This is first on PATH, as `ssh`. OpenSSH looks for its settings in the account's home folder,
/// which is hidden, so it has to be told where they are.
inline constexpr std::string_view ssh_script = R"sh(#!/usr/bin/env bash
# The next ssh on PATH may be a script of the user's, which must not come back here.
PATH=${PATH//"${0%/*}:"/}
program=${SANDBOX_SSH_PROGRAM:-$(command -v ssh)}
unset SANDBOX_SSH_PROGRAM
config=$SANDBOX_SSH/config
options=()

# A private key is hidden. Naming its public half makes ssh ask the agent for that key.
add_identity() {
  local name=${1##*/}
  local public=$SANDBOX_SSH/keys/${name%.pub}.pub
  if [ -r "$1" ]; then
    options+=(-i "$1")
  elif [ -r "$public" ]; then
    options+=(-i "$public")
  else
    options=(-o IdentitiesOnly=no "${options[@]}")
  fi
}

all=("$@")
while getopts :1246ab:c:e:fgi:kl:m:no:p:qstvxAB:CD:E:F:GI:J:KL:MNO:P:Q:R:S:TVw:W:XYy flag; do
  case $flag in
    i) add_identity "$OPTARG" ;;
    F)
      config=$SANDBOX_SSH/config.$$
      { cat "$OPTARG" 2>/dev/null; printf '\nHost *\n'; cat "$SANDBOX_SSH/config"; } >"$config"
      ;;
    o)
      case $OPTARG in
        IdentityFile[=\ ]*) add_identity "${OPTARG#IdentityFile?}" ;;
        ControlMaster* | ControlPath* | ControlPersist* | IdentityAgent*) ;;
        *) options+=(-o "$OPTARG") ;;
      esac
      ;;
    \? | :) exec "$program" -F "$config" "${all[@]}" ;;
    *) options+=("-$flag" ${OPTARG+"$OPTARG"}) ;;
  esac
  unset OPTARG
done
[ "$OPTIND" -gt 1 ] && [ "${all[OPTIND - 2]}" = -- ] && options+=(--)
shift $((OPTIND - 1))

export SANDBOX_SSH_PROXIES=$SANDBOX_SSH/proxies.$$
: >"$SANDBOX_SSH_PROXIES"
SHELL=/bin/sh "$program" -F "$config" "${options[@]}" "$@"
status=$?
# ssh does not wait for its ProxyCommand to end, which would be reported as left running.
while read -r proxy; do
  for _ in {1..100}; do
    kill -0 "$proxy" 2>/dev/null || break
    sleep 0.01
  done
done <"$SANDBOX_SSH_PROXIES"
exit $status
)sh";

/// This is first on PATH as `scp` and as `sftp`, which would otherwise run `ssh` by its path.
inline constexpr std::string_view copy_script = R"sh(#!/usr/bin/env bash
PATH=${PATH//"${0%/*}:"/}
exec "${0##*/}" -S "${0%/*}/ssh" "$@"
)sh";

/// This is the `ProxyCommand`. It takes the proxy's port, and the host and port to reach.
inline constexpr std::string_view connect_script = R"sh(#!/usr/bin/env bash
echo $$ >>"${SANDBOX_SSH_PROXIES:-/dev/null}"
host=$2
[[ $host != *:* ]] || host="[$host]"
exec 3<>"/dev/tcp/127.0.0.1/$1" || exit
login=${SANDBOX_SSH_LOGIN:+Proxy-Authorization: Basic $SANDBOX_SSH_LOGIN$'\r\n'}
printf 'CONNECT %s:%s HTTP/1.1\r\n%s\r\n' "$host" "$3" "$login" >&3
read -r _ status _ <&3
while read -r header <&3 && [ "$header" != $'\r' ]; do :; done
if [ "$status" != 200 ]; then
  cat <&3 >&2
  exit 1
fi
cat <&3 &
# ssh sees the server hang up once the download alone holds the output, and has ended.
exec >/dev/null
trap '' HUP
cat >&3 2>/dev/null
kill $! 2>/dev/null
wait
)sh";

/// A `Match exec` runs this with the host and port, to note the name that `known_hosts` would have.
inline constexpr std::string_view note_host_script = R"sh(#!/bin/sh
if [ "$2" = 22 ]; then echo "$1"; else echo "[$1]:$2"; fi >>"$SANDBOX_SSH/hosts"
)sh";

/// This is `GIT_SSH_COMMAND` if the user's own command names `ssh` by its path, past the one on
/// PATH.
inline constexpr std::string_view git_ssh_script = R"sh(#!/usr/bin/env bash
command=${SANDBOX_SSH_COMMAND:-$(git config core.sshCommand || echo ssh)}
if [[ $command =~ ^[\"\']?(/[^\ ]*/ssh)[\"\']?(\ .*)?$ ]]; then
  export SANDBOX_SSH_PROGRAM=${BASH_REMATCH[1]}
  command="ssh${BASH_REMATCH[2]}"
fi
exec sh -c "$command"' "$@"' sh "$@"
)sh";

}  // namespace galley::sandbox::ssh
