# shellcheck shell=bash
# Downloads and prepares the real code that the benchmarks work on, once, in build/bench. Each folder
# there gets its name only when it is complete. Sourced by scripts/bench, after scripts/packages.sh.

commit_everything() {
  git init --quiet
  git add --all
  GIT_CONFIG_GLOBAL=/dev/null git -c user.name=Bench -c user.email=bench@example.invalid \
    -c gc.auto=0 commit --quiet --message start
  git gc --quiet
}

# Debian 12 has this release. Elsewhere, the user supplies the tarball.
download_binutils() {
  [ ! -e binutils-2.40.tar.xz ] || return 0
  if ! apt-get -qq download binutils-source=2.40-2; then
    echo "Debian 12's binutils-source is not available. Put binutils-2.40.tar.xz in $PWD." >&2
    return 1
  fi
  dpkg-deb --fsys-tarfile binutils-source_*.deb |
    tar --extract --strip-components=4 ./usr/src/binutils/binutils-2.40.tar.xz
  rm binutils-source_*.deb
}

build_assembler() {
  ./configure --disable-nls --disable-werror --without-zstd CFLAGS=-O0 MAKEINFO=true
  make -j"$(nproc)" all-gas MAKEINFO=true
  # Libtool notes where its libraries are, but the benchmark builds in a copy of this tree.
  sed -i "/^dependency_libs=/s|$PWD/|../|g" bfd/libbfd.la
  # Without these files, each build would try to make the manuals again.
  touch bfd/doc/bfd.info gas/doc/as.info libsframe/doc/sframe-spec.info
  make all-gas
  make -C gas check-DEJAGNU RUNTESTFLAGS=cfi.exp
}

# GNU Binutils as a git repository, with its assembler built in the tree.
need_binutils() (
  need_packages dejagnu gcc git libc6-dev make xz-utils
  mkdir -p build/bench
  cd build/bench || return
  [ ! -d binutils ] || return 0
  echo "Downloading and building Binutils, which takes a few minutes"
  download_binutils
  rm -rf binutils-2.40
  tar --extract --no-same-owner --file binutils-2.40.tar.xz
  cd binutils-2.40 || return
  git init --quiet
  git add --all --force
  build_assembler >../binutils.log 2>&1
  # The tarball has no ignore rules for what a build and a test run make.
  made=$(git ls-files --others --directory | sed 's|^|/|')
  echo "$made" >.gitignore
  commit_everything
  mv ../binutils-2.40 ../binutils
)

# Wheels are only unpacked, so none of their code runs.
unpack_wheels() {
  python3 -m pip install --quiet --disable-pip-version-check --no-deps --no-compile \
    --only-binary :all: --ignore-requires-python --target "$@"
}

# Ruff, and a repository of 6,000 Python files. Ruff would change nearly all files of the first three
# projects, and hardly any of Home Assistant, which makes up the number.
need_python_sources() (
  need_packages git python3-pip
  mkdir -p build/bench
  cd build/bench || return
  [ ! -d python ] || return 0
  echo "Downloading Ruff and Python sources"
  rm -rf ruff wheels python-new
  unpack_wheels ruff ruff==0.16.9
  unpack_wheels wheels sympy==1.14.0 mpmath==1.3.0 docutils==0.21.2 homeassistant==2024.6.4
  mkdir python-new
  for project in sympy mpmath docutils homeassistant; do
    (cd wheels && find "$project" -name '*.py' | LC_ALL=C sort)
  done | sed -n 1,6000p | tar --create --directory wheels --files-from - | tar --extract -C python-new
  (cd python-new && commit_everything)
  rm -rf wheels
  mv python-new python
)

# The other agents. This installs them without starting any. Zed's codex-acp is one native program,
# and so starts sooner than the adapter of that name that scripts/test-guests installs.
need_peers() {
  need_packages bubblewrap iproute2 ripgrep util-linux
  scripts/test-guests --install-only codex gemini opencode
  [ ! -d build/bench/codex-acp ] || return 0
  echo "Installing codex-acp"
  PATH=$PWD/build/tools/node22/bin:$PATH npm install --silent --no-audit --no-fund --ignore-scripts \
    --prefix build/bench/codex-acp-new @zed-industries/codex-acp@0.16.0
  mv build/bench/codex-acp{-new,}
}
