add_subdirectory(unit)
add_subdirectory(mpis)
add_subdirectory(group)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_file(RESIL_LIT NAMES lit.py lit
  HINTS "${LLVM_INSTALL_PREFIX}/build/utils/lit" "${LLVM_TOOLS_BINARY_DIR}" REQUIRED)
find_program(RESIL_TEST_GCC gcc REQUIRED)
find_program(RESIL_TEST_GXX g++ REQUIRED)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

foreach(suite wrapper cli launch builds examples passes recover local files cxx threads health group
    mpis model chaos)
  add_test(NAME ${suite}
    COMMAND Python3::Interpreter ${RESIL_LIT} --verbose ${CMAKE_CURRENT_BINARY_DIR}/${suite})
  set_tests_properties(${suite} PROPERTIES TIMEOUT 1200)
endforeach()
