# CPack reads this once for each kind of package.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()

list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${build} galley debian /)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps cannot see libcurl, which is loaded at its first use. Galley cannot search without
# ripgrep. Without bubblewrap it falls back to Landlock.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcurl4 (>= 7.85) | libcurl3-gnutls (>= 7.85), ripgrep")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "bubblewrap, ca-certificates, git")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gh, neovim (>= 0.11)")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
  ${CMAKE_CURRENT_LIST_DIR}/postinst ${CMAKE_CURRENT_LIST_DIR}/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
