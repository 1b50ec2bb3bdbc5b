include(CMakePackageConfigHelpers)

set(package_dir ${PROJECT_BINARY_DIR}/lib/cmake/Resil)
configure_file(ResilConfig.cmake ${package_dir}/ResilConfig.cmake COPYONLY)
write_basic_package_version_file(${package_dir}/ResilConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${package_dir} DESTINATION lib/cmake)

foreach(library resil resil-group)
  configure_file(library.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/${library}.pc @ONLY)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/pkgconfig DESTINATION lib)

# What the package and the wrapper expect beside bin/. The runtime keeps its path to MPI.
set_target_properties(resil PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
# As a second runtime it is installed as it is built, in a folder of lib/.
if(RESIL_RUNTIME_RPATH)
  set_target_properties(resil PROPERTIES
    INSTALL_RPATH ${RESIL_RUNTIME_RPATH} BUILD_WITH_INSTALL_RPATH ON)
endif()
install(TARGETS resil DESTINATION lib)
install(DIRECTORY ${PROJECT_BINARY_DIR}/include DESTINATION .)

install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME resil)
install(FILES completion.zsh DESTINATION share/zsh/site-functions RENAME _resil)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples
  DESTINATION share/doc/resil)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/ARCHITECTURE.md
  ${PROJECT_SOURCE_DIR}/CHANGELOG.md ${PROJECT_SOURCE_DIR}/CONTRIBUTING.md
  ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/resil)

set(manual_dir ${PROJECT_BINARY_DIR}/share/man/man1)
add_custom_command(OUTPUT ${manual_dir}/resil.1
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/write-manual $<TARGET_FILE:resil_cli> ${manual_dir}
  DEPENDS resil_cli write-manual)
add_custom_target(manual ALL DEPENDS ${manual_dir}/resil.1)
configure_file(resilcc.1 ${manual_dir}/resilcc.1 COPYONLY)
file(WRITE ${manual_dir}/resilcxx.1 ".so man1/resilcc.1\n")
file(WRITE ${manual_dir}/resilfc.1 ".so man1/resilcc.1\n")
install(DIRECTORY ${manual_dir} DESTINATION share/man)

include(${CMAKE_CURRENT_SOURCE_DIR}/Archives.cmake)
