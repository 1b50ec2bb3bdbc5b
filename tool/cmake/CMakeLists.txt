include(CMakePackageConfigHelpers)

set(package_dir ${PROJECT_BINARY_DIR}/lib/cmake/Resil)
configure_file(ResilConfig.cmake ${package_dir}/ResilConfig.cmake COPYONLY)
write_basic_package_version_file(${package_dir}/ResilConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)

install(DIRECTORY ${package_dir} DESTINATION lib/cmake)

# What the package and the wrapper expect beside bin/. The runtime keeps its path to MPI.
set_target_properties(resil PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS resil DESTINATION lib)
install(DIRECTORY ${PROJECT_BINARY_DIR}/include DESTINATION .)
