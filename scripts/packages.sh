# shellcheck shell=bash
# Installs what is missing, on Debian and Ubuntu. Sourced by the other scripts.

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

is_installed() {
  [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here. Make sure that you have the equivalents of: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}"
  as_root apt-get -qq update || echo "Some package lists could not be updated." >&2
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# For a program that people often have from elsewhere: need_program PROGRAM PACKAGE
need_program() {
  command -v "$1" >/dev/null || need_packages "$2"
}

# Debian 12's default Boost is older than Boost.Process v2.
boost_package() {
  if grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release; then
    echo libboost1.81-dev
  else
    echo libboost-dev
  fi
}

need_build_packages() {
  need_packages bubblewrap ccache cmake doctest-dev g++ git libcli11-dev \
    libcmark-gfm-dev libcmark-gfm-extensions-dev libcurl4-openssl-dev libedit-dev libfmt-dev \
    libgit2-dev liblzma-dev libmd-dev libseccomp-dev libspdlog-dev libsqlite3-dev \
    libtomlplusplus-dev libxml2-dev libyaml-cpp-dev ninja-build nlohmann-json3-dev pkg-config \
    libgif-dev libpng-dev libturbojpeg0-dev libwebp-dev ripgrep "$(boost_package)"
}

need_sanitizer_packages() {
  need_packages clang-19 libclang-rt-19-dev
}

need_test_packages() {
  need_packages black bsdutils cargo curl fish gdb gh git-lfs gpg gpg-agent iproute2 make \
    maven mount openssh-client openssh-server openssl python3 python3-pip \
    python3-pytest python3-setuptools python3-venv python3-wheel rsync sqlite3 strace tmux \
    util-linux yarnpkg zsh
  [ -x /usr/bin/javac ] || need_packages default-jdk-headless
}

# need_node_modules FOLDER
need_node_modules() {
  local folder=$1
  need_program node nodejs
  need_program npm npm
  if [ "$folder/package-lock.json" -nt "$folder/node_modules/.package-lock.json" ]; then
    (cd "$folder" && npm ci --no-audit --no-fund --ignore-scripts)
  fi
}

# Ends the script loudly. In CI that is a failure.
skip() {
  echo "SKIPPED: $*" >&2
  [ -z "${CI:-}" ] && exit 0
  exit 1
}

# For what Debian lacks: need_conda NAME PACKAGE... installs into build/tools/NAME.
need_conda() {
  local prefix=$PWD/build/tools/$1
  shift
  [ "$(cat "$prefix/galley-packages" 2>/dev/null)" != "$*" ] || return 0
  command -v micromamba >/dev/null || skip "what needs $*. Install micromamba, and run this again."
  echo "Installing $*"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "$@"
  echo "$*" >"$prefix/galley-packages"
}

# Puts a git that has reftable and index.skipHash in build/new-git, which can be copied anywhere.
# Without micromamba the folder stays empty, and the tests that need it are skipped.
need_new_git() {
  mkdir -p build/new-git/{bin,lib}
  (need_conda git git=2.56) || return
  local program=$PWD/build/tools/git/bin/git
  [ -x "$program" ] || return 0
  cp -f "$program" build/new-git/bin
  ldd "$program" | sed -n 's|.* => \(.*/build/tools/git/.*\) (0x.*|\1|p' |
    xargs -r -d '\n' cp -fL -t build/new-git/lib
}
