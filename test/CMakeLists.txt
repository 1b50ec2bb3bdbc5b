add_subdirectory(unit)
add_subdirectory(mpis)
add_subdirectory(group)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_file(RESIL_LIT NAMES lit.py lit
  HINTS "${LLVM_INSTALL_PREFIX}/build/utils/lit" "${LLVM_TOOLS_BINARY_DIR}" REQUIRED)
find_program(RESIL_TEST_GCC gcc REQUIRED)
find_program(RESIL_TEST_GXX g++ REQUIRED)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

function(add_lit_test name suite)
  add_test(NAME ${name}
    COMMAND Python3::Interpreter ${RESIL_LIT} --verbose ${ARGN} ${CMAKE_CURRENT_BINARY_DIR}/${suite})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1200)
endfunction()

# These wait for tens of thousands of messages. Beside a busy process, each costs a time slice.
set(lonely "endurance|many-entries")
add_lit_test(endurance recover --filter ${lonely} --workers 1)
foreach(suite wrapper cli launch builds examples passes recover local files cxx threads health group
    libc libraries process stage tools install mpis model chaos)
  add_lit_test(${suite} ${suite} --filter-out ${lonely})
endforeach()
