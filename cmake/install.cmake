include(CMakePackageConfigHelpers)

# Every path in an install is relative, so that it can be moved.
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/ingot)
file(RELATIVE_PATH package_to_bin ${CMAKE_INSTALL_FULL_DATADIR}/cmake/ingot ${CMAKE_INSTALL_FULL_BINDIR})
file(RELATIVE_PATH pkgconfig_to_bin ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_BINDIR})
file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(NOT SKBUILD AND XSIMD_INCLUDE_DIR AND NOT XSIMD_INCLUDE_DIR IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  set(xsimd_flag -isystem${XSIMD_INCLUDE_DIR})
endif()
configure_file(cmake/ingotConfig.cmake.in ingotConfig.cmake @ONLY)
configure_file(cmake/ingot.pc.in ingot.pc @ONLY)
write_basic_package_version_file(ingotConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/ingot kernels/ingot TYPE INCLUDE)
install(TARGETS ingot EXPORT ingotTargets)
install(EXPORT ingotTargets NAMESPACE ingot:: DESTINATION ${package_folder})
install(FILES cmake/ingotModels.cmake cmake/ingotIsolate.cmake cmake/ingotProbe.cpp
  cmake/ingotXsimd.cmake ${PROJECT_BINARY_DIR}/ingotConfig.cmake
  ${PROJECT_BINARY_DIR}/ingotConfigVersion.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/ingot.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)
install(FILES LICENSE README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# A wheel brings xsimd's headers, so that its user needs only a compiler.
if(SKBUILD)
  install(DIRECTORY ${XSIMD_INCLUDE_DIR}/xsimd TYPE INCLUDE)
  install(FILES ${XSIMD_INCLUDE_DIR}/../share/doc/libxsimd-dev/copyright
    DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/libxsimd-dev OPTIONAL)
  set(environments_folder ${SKBUILD_DATA_DIR}/share/cmake/ingot)
  install(FILES cmake/ingotWheelConfig.cmake DESTINATION ${environments_folder} RENAME ingotConfig.cmake)
  install(FILES ${PROJECT_BINARY_DIR}/ingotConfigVersion.cmake DESTINATION ${environments_folder})
elseif(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_CONTACT "The ingot project" CACHE STRING "The maintainer that a package names")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ${INGOT_BUILD_COMMAND})
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++ (>= 4:12), libxsimd-dev, libzip4 | libzip4t64 | libzip5")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcli11-dev, libeigen3-dev, libstb-dev, rapidjson-dev, libzip-dev, \
nlohmann-json3-dev, opencl-clhpp-headers, ocl-icd-opencl-dev")
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/[.]git/" "/build[^/]*/")
  include(CPack)
endif()
