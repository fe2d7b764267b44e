include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/ingot)
write_basic_package_version_file(ingotConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/ingot kernels/ingot TYPE INCLUDE)
install(TARGETS ingot EXPORT ingotTargets)
install(EXPORT ingotTargets NAMESPACE ingot:: DESTINATION ${package_folder})
install(FILES cmake/ingotConfig.cmake cmake/ingotXsimd.cmake ${PROJECT_BINARY_DIR}/ingotConfigVersion.cmake
  DESTINATION ${package_folder})
install(FILES LICENSE TYPE DOC)
