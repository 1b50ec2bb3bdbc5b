include(CMakePackageConfigHelpers)

set(package_dir ${PROJECT_BINARY_DIR}/lib/cmake/Resil)
configure_file(ResilConfig.cmake ${package_dir}/ResilConfig.cmake COPYONLY)
write_basic_package_version_file(${package_dir}/ResilConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)

install(DIRECTORY ${package_dir} DESTINATION lib/cmake)
