# The installed tree may be moved: every path in it is relative.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

target_include_directories(jetspan PUBLIC $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
install(TARGETS jetspan EXPORT jetspan LIBRARY COMPONENT runtime NAMELINK_COMPONENT development)

if(TARGET jetspan_cli AND NOT SKBUILD)  # In a wheel, the Python module is the command.
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(jetspan_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
  install(TARGETS jetspan_cli RUNTIME COMPONENT runtime)
endif()

# A module looks for its libraries where they were, as well as on the loader's usual path.
foreach(module jetspan_cuda jetspan_mpi)
  if(TARGET ${module})
    set_target_properties(${module} PROPERTIES INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${module} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime)
  endif()
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/jetspan)
write_basic_package_version_file(jetspan-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT jetspan NAMESPACE jetspan:: FILE jetspan-targets.cmake DESTINATION ${package_folder}
        COMPONENT development)
install(FILES cmake/jetspan-config.cmake ${PROJECT_BINARY_DIR}/jetspan-config-version.cmake
        DESTINATION ${package_folder} COMPONENT development)
install(DIRECTORY include/jetspan TYPE INCLUDE COMPONENT development)
install(FILES LICENSE TYPE DOC COMPONENT documentation)
install(DIRECTORY problems/gallery DESTINATION ${CMAKE_INSTALL_DATADIR}/jetspan COMPONENT documentation)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_FILE_NAME jetspan-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/archive.cmake)
  set(CPACK_JETSPAN_PORTABLE ${JETSPAN_PORTABLE})
  set(CPACK_JETSPAN_SOURCE ${PROJECT_SOURCE_DIR})
  set(CPACK_JETSPAN_BUILD ${PROJECT_BINARY_DIR})
  set(CPACK_JETSPAN_SETTINGS -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})
  include(CPack)
endif()
