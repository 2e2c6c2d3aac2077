# What `make install` and the Debian package hold.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(_made ${PROJECT_BINARY_DIR}/generated)
set(_from ${PROJECT_SOURCE_DIR}/packaging)

install(TARGETS linewise_shared linewise_static EXPORT linewise)
install(FILES include/linewise.h TYPE INCLUDE)
set(_cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/linewise)
install(EXPORT linewise NAMESPACE linewise:: FILE linewise-config.cmake
        DESTINATION ${_cmake_folder})
write_basic_package_version_file(${_made}/linewise-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES ${_made}/linewise-config-version.cmake DESTINATION ${_cmake_folder})

file(RELATIVE_PATH PC_PREFIX /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
list(JOIN LINEWISE_LINK_LIBRARIES " " PC_NEEDS)
configure_file(${_from}/linewise.pc.in ${_made}/linewise.pc @ONLY)
install(FILES ${_made}/linewise.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(TARGETS linewise)
install(DIRECTORY docs/ examples TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES ${_from}/completion.bash RENAME linewise
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${_from}/linewise.service DESTINATION lib/systemd/system)
add_custom_command(OUTPUT ${_made}/linewise.1.gz
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/manual $<TARGET_FILE:linewise> ${_made}/linewise.1.gz
  DEPENDS linewise ${PROJECT_SOURCE_DIR}/scripts/manual
  COMMENT "Writing the manual page")
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_target(manual ALL DEPENDS ${_made}/linewise.1.gz COMMENT "The manual page")
  install(FILES ${_made}/linewise.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The linewise project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "machine learning for the factory floor")
set(CPACK_PACKAGE_DESCRIPTION
    "It learns from a plant's own files, and judges parts at the station.")
set(CPACK_STRIP_FILES ON)
# The MPI module is a package of its own, so that the program needs no MPI.
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_NAME linewise)
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "linewise, openmpi-bin")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0-pthread)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
