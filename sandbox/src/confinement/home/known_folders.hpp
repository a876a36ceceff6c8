#pragma once

#include <array>
#include <string_view>

/// The folders of well-known tools, as data. A path that starts with `$NAME` lies in one of
/// `movable_folders`, and any other in the home folder.
namespace galley::sandbox {

struct MovableFolder {
  std::string_view variable;
  /// This is where the folder is unless the variable moves it.
  std::string_view usual_path;
};

/// Tools write in these, so commands get a private one. Each comes after the one that it lies in.
inline constexpr auto movable_folders = std::to_array<MovableFolder>({
    {"XDG_CACHE_HOME", ".cache"},
    {"XDG_CONFIG_HOME", ".config"},
    {"XDG_DATA_HOME", ".local/share"},
    {"XDG_STATE_HOME", ".local/state"},
    {"CARGO_HOME", ".cargo"},
    {"CCACHE_DIR", "$XDG_CACHE_HOME/ccache"},
    {"GOCACHE", "$XDG_CACHE_HOME/go-build"},
    {"GOPATH", "go"},
    {"GOMODCACHE", "$GOPATH/pkg/mod"},
    {"GRADLE_USER_HOME", ".gradle"},
    {"npm_config_cache", ".npm"},
    {"PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip"},
    {"PNPM_HOME", "$XDG_DATA_HOME/pnpm"},
    {"UV_CACHE_DIR", "$XDG_CACHE_HOME/uv"},
    {"YARN_CACHE_FOLDER", "$XDG_CACHE_HOME/yarn"},
});

/// Commands start with what the user has in these. The rest of `~/.cache` holds such things as
/// thumbnails and mail, and the rest of `~/.cargo`, `~/.m2` and `~/.gradle` holds credentials.
inline constexpr auto known_caches = std::to_array<std::string_view>(
    {// C and C++
     "$CCACHE_DIR", ".ccache", ".conan2/p", "$XDG_CACHE_HOME/sccache", "$XDG_CACHE_HOME/vcpkg",
     // Go and Rust
     "$GOCACHE", "$GOMODCACHE", "$GOPATH/pkg/sumdb", "$CARGO_HOME/git", "$CARGO_HOME/registry",
     // JavaScript
     "$npm_config_cache/_cacache", "$PNPM_HOME/store", "$YARN_CACHE_FOLDER", ".bun/install/cache",
     ".yarn/berry", "$XDG_CACHE_HOME/deno", "$XDG_CACHE_HOME/node-gyp", "$XDG_CACHE_HOME/pnpm",
     // The JVM
     "$GRADLE_USER_HOME/caches/modules-2", "$GRADLE_USER_HOME/wrapper", ".ivy2/cache",
     ".m2/repository", ".m2/wrapper", ".sbt/boot", "$XDG_CACHE_HOME/coursier/v1",
     // Python
     "$PIP_CACHE_DIR", "$UV_CACHE_DIR", "$XDG_CACHE_HOME/pypoetry",
     // Others
     ".hex/packages", ".nuget/packages", ".pub-cache/hosted", "$XDG_CACHE_HOME/composer",
     "$XDG_CACHE_HOME/zig"});

inline constexpr auto known_toolchains = std::to_array<std::string_view>(
    {// Version managers, and what users install for themselves
     ".asdf", ".asdfrc", ".tool-versions", "$XDG_STATE_HOME/mise", ".local/bin", ".local/include",
     ".local/lib", ".nix-profile", ".sdkman", "$XDG_DATA_HOME/mise",
     // Go and Rust
     ".rustup", "$CARGO_HOME/bin", "$GOPATH/bin",
     // JavaScript, with the browsers that tests drive
     ".bun/bin", ".bun/install/global", "$XDG_CONFIG_HOME/yarn/global", ".deno/bin", ".fnm",
     ".nodenv", ".nvm", ".volta", "$PNPM_HOME/.tools", "$PNPM_HOME/global", "$PNPM_HOME/nodejs",
     "$XDG_CACHE_HOME/Cypress", "$XDG_CACHE_HOME/ms-playwright", "$XDG_CACHE_HOME/node/corepack",
     "$XDG_CACHE_HOME/puppeteer", "$XDG_DATA_HOME/fnm",
     // The JVM
     ".jdks", ".jenv", ".konan", "$GRADLE_USER_HOME/jdks", "Android/Sdk",
     // Python
     ".conda/envs", ".local/pipx", ".pyenv", "anaconda3", "micromamba", "miniconda3", "miniforge3",
     "$XDG_CACHE_HOME/pre-commit", "$XDG_DATA_HOME/pipx", "$XDG_DATA_HOME/pypoetry",
     "$XDG_DATA_HOME/uv/python", "$XDG_DATA_HOME/uv/tools", "$XDG_DATA_HOME/virtualenvs",
     // Others
     ".elan", "$XDG_CONFIG_HOME/composer/vendor", ".gem/ruby", ".ghcup", ".juliaup", ".opam",
     ".rbenv", ".rubies", ".rvm", "$XDG_DATA_HOME/gem/ruby",
     // macOS
     "Library/Android/sdk", "Library/Java/JavaVirtualMachines", "Library/Python"});

/// Each names a toolchain, or a list of them.
inline constexpr auto toolchain_variables = std::to_array<std::string_view>(
    {// Libraries
     "LD_LIBRARY_PATH",
     // Programs
     "ANDROID_HOME", "ANDROID_SDK_ROOT", "ASDF_DATA_DIR", "CONDA_PREFIX", "DOTNET_ROOT",
     "FLUTTER_ROOT", "GEM_HOME", "GOROOT", "GRADLE_HOME", "JAVA_HOME", "M2_HOME", "MAVEN_HOME",
     "MISE_DATA_DIR", "NVM_DIR", "PLAYWRIGHT_BROWSERS_PATH", "PYENV_ROOT", "RBENV_ROOT",
     "RUSTUP_HOME", "SDKMAN_DIR", "UV_PYTHON_INSTALL_DIR", "UV_TOOL_DIR", "VCPKG_ROOT",
     "VIRTUAL_ENV", "VOLTA_HOME"});

}  // namespace galley::sandbox
