# Links galley so that it needs only glibc and libseccomp to start. That makes it portable,
# and saves loading some fifty libraries. libseccomp stays shared, since its licence, the LGPL, has
# users able to replace it. The lists are those of Debian 12, where the packages are made.
# Each library here needs its notice in packaging/notices.cmake.
set(is_possible OFF)
if(LINUX AND CMAKE_SIZEOF_VOID_P EQUAL 8 AND libgit2_VERSION MATCHES "^1\\.5\\.")
  set(is_possible ON)
endif()
foreach(name git2 http_parser mbedcrypto pcre2-8 sqlite3 xml2 icuuc lzma
    yaml-cpp z cmark-gfm cmark-gfm-extensions edit tinfo bsd md gif png turbojpeg webp)
  find_library(${name}_archive lib${name}.a)
  if(NOT ${name}_archive)
    set(is_possible OFF)
  endif()
endforeach()

option(GALLEY_STANDALONE "Link a galley that needs few shared libraries" ${is_possible})
if(NOT GALLEY_STANDALONE)
  return()
elseif(NOT is_possible)
  message(FATAL_ERROR "GALLEY_STANDALONE needs a 64-bit Debian 12 and the packages in scripts/build.")
endif()

add_library(galley_offline_libgit2 OBJECT offline_libgit2.cpp)
set_property(TARGET PkgConfig::libgit2 PROPERTY INTERFACE_LINK_LIBRARIES
  $<TARGET_OBJECTS:galley_offline_libgit2>
  ${git2_archive} ${http_parser_archive} ${mbedcrypto_archive} ${pcre2-8_archive} ${z_archive})

add_library(galley_icu_data STATIC empty_icu_data.cpp)
set_property(TARGET LibXml2::LibXml2 PROPERTY IMPORTED_LOCATION ${xml2_archive})
set_property(TARGET LibXml2::LibXml2 PROPERTY INTERFACE_LINK_LIBRARIES
  ${icuuc_archive} galley_icu_data ${lzma_archive} ${z_archive})
set_property(TARGET ${sqlite} PROPERTY IMPORTED_LOCATION ${sqlite3_archive})
set_property(TARGET PkgConfig::yaml_cpp PROPERTY INTERFACE_LINK_LIBRARIES ${yaml-cpp_archive})
set_property(TARGET GIF::GIF PROPERTY IMPORTED_LOCATION ${gif_archive})
set_property(TARGET PkgConfig::image_codecs PROPERTY INTERFACE_LINK_LIBRARIES
  ${png_archive} ${turbojpeg_archive} ${webp_archive} ${z_archive})
set_property(TARGET PkgConfig::cmark_gfm PROPERTY INTERFACE_LINK_LIBRARIES
  ${cmark-gfm-extensions_archive} ${cmark-gfm_archive})
set_property(TARGET PkgConfig::libedit PROPERTY INTERFACE_LINK_LIBRARIES
  ${edit_archive} ${tinfo_archive} ${bsd_archive} ${md_archive})
set_property(TARGET PkgConfig::libmd PROPERTY INTERFACE_LINK_LIBRARIES ${md_archive})

# Debian has no archives of these, so they are used in their header-only modes.
set_property(TARGET fmt::fmt PROPERTY INTERFACE_COMPILE_DEFINITIONS FMT_HEADER_ONLY=1)
set_property(TARGET spdlog::spdlog PROPERTY INTERFACE_COMPILE_DEFINITIONS SPDLOG_FMT_EXTERNAL)
set_property(TARGET tomlplusplus::tomlplusplus PROPERTY INTERFACE_COMPILE_OPTIONS -DTOML_HEADER_ONLY=1)

# The shared fmt, spdlog, toml++ and libcurl then supply nothing, and --as-needed drops them.
add_library(galley_lazy_libcurl OBJECT lazy_libcurl.cpp)
target_link_libraries(galley_lazy_libcurl PRIVATE galley_sandbox CURL::libcurl)
target_link_libraries(galley PRIVATE galley_lazy_libcurl)
target_link_options(galley PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
# The loader reads all relocations at each start. Packed, they take 10 KB instead of 900.
target_link_options(galley PRIVATE LINKER:--gc-sections LINKER:-z,pack-relative-relocs)
