# What `cmake --install` and CPack install. The sandbox library has its own rules.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
set(data ${CMAKE_INSTALL_DATADIR})

install(TARGETS galley)
install(FILES apparmor/galley DESTINATION ${data}/galley/apparmor)
install(FILES completions/galley.bash DESTINATION ${data}/bash-completion/completions RENAME galley)
install(FILES completions/galley.fish DESTINATION ${data}/fish/vendor_completions.d)
install(FILES completions/_galley DESTINATION ${data}/zsh/site-functions)
# Below /usr, Debian's zsh looks only here.
install(FILES completions/_galley DESTINATION ${data}/zsh/vendor-completions
  COMPONENT debian EXCLUDE_FROM_ALL)

# The program writes its own manual page. An earlier installation may have left one of root's.
set(manual_page ${CMAKE_CURRENT_BINARY_DIR}/galley.1)
install(CODE "
  file(REMOVE \"${manual_page}\")
  execute_process(COMMAND \"$<TARGET_FILE:galley>\" __manual OUTPUT_FILE \"${manual_page}\"
    COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${manual_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

# Neovim loads this by itself from /usr, /usr/local and ~/.local.
install(DIRECTORY ../editors/neovim/doc ../editors/neovim/lua ../editors/neovim/plugin
  DESTINATION ${data}/nvim/site/pack/galley/start/galley)

install(FILES ../README.md ../CHANGELOG.md TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)
set(NOTICES_FILE ${PROJECT_BINARY_DIR}/galley-licences.txt)
include(notices.cmake)
install(FILES ${NOTICES_FILE} TYPE DOC)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The Galley developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Coding agent that changes nothing until you accept it")
set(CPACK_PACKAGE_DESCRIPTION
  "Galley edits, builds and tests in a draft of your working tree, which you
review hunk by hunk. It works in a terminal, in Neovim and in any editor that
speaks the Agent Client Protocol.")
string(TOLOWER "galley-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}"
  CPACK_PACKAGE_FILE_NAME)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} galley program /)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/debian/cpack.cmake)
include(CPack)
