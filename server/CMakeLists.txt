find_package(Boost 1.81 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(Iconv REQUIRED)
find_package(LibXml2 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(libgit2 REQUIRED IMPORTED_TARGET libgit2)
# The libedit of macOS is too old, and Homebrew keeps its own off the search path.
if(APPLE)
  list(APPEND CMAKE_PREFIX_PATH /opt/homebrew/opt/libedit /usr/local/opt/libedit)
  list(APPEND CMAKE_PREFIX_PATH /opt/homebrew/opt/libmd /usr/local/opt/libmd)
endif()
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(libmd REQUIRED IMPORTED_TARGET libmd)
pkg_check_modules(cmark_gfm REQUIRED IMPORTED_TARGET libcmark-gfm)
pkg_check_modules(image_codecs REQUIRED IMPORTED_TARGET libpng libturbojpeg>=2.1 libwebp)
# Its own CMake target has another name in each version.
pkg_check_modules(yaml_cpp REQUIRED IMPORTED_TARGET yaml-cpp)

# Newer versions of CMake warn of the old name.
set(sqlite SQLite::SQLite3)
if(TARGET SQLite3::SQLite3)
  set(sqlite SQLite3::SQLite3)
endif()

add_compile_definitions(GALLEY_VERSION="${PROJECT_VERSION}")

# One library per folder. USES lists all that the folder may know of Galley; WITH, other libraries.
function(galley_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 folder "" "" "USES;WITH")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM folder_USES PREPEND galley_)
  add_library(galley_${name} STATIC ${sources})
  target_include_directories(galley_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(galley_${name} PUBLIC ${folder_USES} PRIVATE ${folder_WITH})
endfunction()

galley_folder(base USES sandbox WITH galley_json Iconv::Iconv PkgConfig::libmd)
galley_folder(process USES base)
galley_folder(secrets USES base WITH galley_json spdlog::spdlog)
galley_folder(store USES base WITH ${sqlite})
galley_folder(policy USES base)
galley_folder(changes USES policy process store WITH PkgConfig::libgit2 spdlog::spdlog)
galley_folder(publish USES changes process secrets WITH galley_json)
galley_folder(config USES policy WITH galley_json tomlplusplus::tomlplusplus)
galley_folder(http USES base WITH Boost::headers CURL::libcurl)
galley_folder(remote USES http policy WITH galley_json spdlog::spdlog)
galley_folder(model USES config http json process secrets
  WITH Boost::headers CURL::libcurl PkgConfig::image_codecs)
galley_folder(mcp USES config http json process protocol secrets)
galley_folder(lsp USES changes config process WITH galley_json spdlog::spdlog)
galley_folder(workspace USES changes lsp mcp process
  WITH LibXml2::LibXml2 spdlog::spdlog tomlplusplus::tomlplusplus PkgConfig::yaml_cpp)
galley_folder(tools USES http model publish workspace WITH LibXml2::LibXml2 PkgConfig::yaml_cpp)
galley_folder(conversation USES tools)
galley_folder(review USES conversation WITH spdlog::spdlog)
galley_folder(checks USES review WITH galley_json spdlog::spdlog)
galley_folder(frontend USES review)
galley_folder(agent USES frontend WITH spdlog::spdlog)
galley_folder(codereview USES agent)
galley_folder(guest USES agent protocol
  WITH Boost::headers spdlog::spdlog tomlplusplus::tomlplusplus)
galley_folder(session USES checks codereview guest publish)
galley_folder(acp USES protocol session WITH spdlog::spdlog)
galley_folder(cli USES remote session
  WITH PkgConfig::cmark_gfm PkgConfig::libedit spdlog::spdlog)
galley_folder(command_line USES acp cli WITH CLI11::CLI11)

# The model APIs share their private names, which makes them easy to compare.
file(GLOB codecs model/api/*_codec.cpp)
set_source_files_properties(${codecs} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(galley command_line/main.cpp)
target_link_libraries(galley PRIVATE galley_command_line spdlog::spdlog)
add_subdirectory(standalone)
