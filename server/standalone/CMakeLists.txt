# Links galley so that it needs only glibc to start. That makes it portable, and saves loading some
# fifty libraries. This folder fits the libraries of Debian 12, where the packages are made.
set(is_possible OFF)
if(LINUX AND CMAKE_SIZEOF_VOID_P EQUAL 8 AND libgit2_VERSION MATCHES "^1\\.5\\."
   AND fmt_VERSION MATCHES "^9\\.")
  set(is_possible ON)
endif()
foreach(name git2 http_parser mbedcrypto pcre2-8 sqlite3 xml2 icuuc lzma z)
  find_library(${name}_archive lib${name}.a)
  if(NOT ${name}_archive)
    set(is_possible OFF)
  endif()
endforeach()

option(GALLEY_STANDALONE "Link a galley that needs only glibc to start" ${is_possible})
if(NOT GALLEY_STANDALONE)
  return()
elseif(NOT is_possible)
  message(FATAL_ERROR "GALLEY_STANDALONE needs a 64-bit Debian 12 and the packages in scripts/build.")
endif()

add_library(galley_unused_parts OBJECT unused_parts.cpp)
target_link_libraries(galley_unused_parts PRIVATE LibXml2::LibXml2)

set_property(TARGET PkgConfig::libgit2 PROPERTY INTERFACE_LINK_LIBRARIES
  $<TARGET_OBJECTS:galley_unused_parts> ${git2_archive} ${http_parser_archive}
  ${mbedcrypto_archive} ${pcre2-8_archive} ${z_archive})
set_property(TARGET LibXml2::LibXml2 PROPERTY IMPORTED_LOCATION ${xml2_archive})
set_property(TARGET LibXml2::LibXml2 PROPERTY INTERFACE_LINK_LIBRARIES
  ${icuuc_archive} ${lzma_archive} ${z_archive})
set_property(TARGET ${sqlite} PROPERTY IMPORTED_LOCATION ${sqlite3_archive})

# These objects leave the shared fmt, spdlog, toml++ and libcurl nothing to supply.
add_library(galley_stand_ins OBJECT compiled_headers.cpp lazy_libcurl.cpp)
target_link_libraries(galley_stand_ins
  PRIVATE galley_sandbox CURL::libcurl spdlog::spdlog tomlplusplus::tomlplusplus)
target_link_libraries(galley PRIVATE galley_stand_ins)
target_link_options(galley PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)

# Whoever passes the program on has to pass these on too.
set(licences "")
foreach(package libcli11-dev libfmt-dev libgit2-dev libhttp-parser-dev libicu-dev
    liblzma-dev libmbedtls-dev libpcre2-dev libspdlog-dev libtomlplusplus-dev libxml2-dev
    nlohmann-json3-dev zlib1g-dev)
  # Containers often leave out the documentation.
  set(licence "See the package's copyright file.\n")
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(READ /usr/share/doc/${package}/copyright licence)
  endif()
  string(APPEND licences "== Debian's ${package}\n\n${licence}\n")
endforeach()
file(WRITE ${PROJECT_BINARY_DIR}/galley-licences.txt "${licences}")
