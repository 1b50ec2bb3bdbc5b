# `cpack` in the build directory makes a .tar.gz, and a .deb where dpkg is. Both use the MPI of the
# build, at the path that it had then.
set(CPACK_PACKAGE_NAME resil)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Makes MPI programs survive dead processes and nodes")
set(CPACK_PACKAGE_CONTACT "The Resil project" CACHE STRING "The maintainer that a .deb names")
set(CPACK_PACKAGE_FILE_NAME resil-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_GENERATOR TGZ)

find_program(RESIL_DPKG dpkg-shlibdeps)
if(RESIL_DPKG)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The instrumenter needs Clang's own headers.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc, g++, libclang-common-${RESIL_LLVM_MAJOR}-dev")

include(CPack)
