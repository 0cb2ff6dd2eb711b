# What `cmake --install` gives: the wheel's share under pip, and otherwise all that a C program or a shell needs.

if(SKBUILD)
  # A wheel cannot hold the symbolic links that a versioned library comes with.
  set_property(TARGET polyvis_shared PROPERTY VERSION)
  set_property(TARGET polyvis_shared PROPERTY SOVERSION)
  install(TARGETS polyvis_shared LIBRARY DESTINATION polyvis)
  install(TARGETS polyvis RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
  # auditwheel adds these libraries to the wheel, so their notices go with it.
  foreach(package ${library_packages})
    install(FILES /usr/share/doc/${package}/copyright DESTINATION ${SKBUILD_METADATA_DIR}/licenses/${package} OPTIONAL)
  endforeach()
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set_target_properties(polyvis_shared PROPERTIES EXPORT_NAME polyvis)
set_target_properties(polyvis_static PROPERTIES EXPORT_NAME static)
install(TARGETS polyvis)
install(TARGETS polyvis_shared polyvis_static EXPORT polyvis INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/polyvis)
install(EXPORT polyvis NAMESPACE polyvis:: FILE polyvis-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(polyvis-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/polyvis-config-version.cmake DESTINATION ${package_folder})

# Its paths start from the file's own place, so that `cmake --install --prefix` and moving the tree both work.
file(RELATIVE_PATH libdir_to_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN link_flags " " private_libraries)
configure_file(cmake/polyvis.pc.in polyvis.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/polyvis.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT polyvis.1 DEPENDS polyvis scripts/make-man-page
                     COMMAND ${PROJECT_SOURCE_DIR}/scripts/make-man-page $<TARGET_FILE:polyvis> polyvis.1 VERBATIM)
  add_custom_target(man_page ALL DEPENDS polyvis.1)
  install(FILES ${PROJECT_BINARY_DIR}/polyvis.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
