add_subdirectory(unit)
add_subdirectory(mpis)
add_subdirectory(group)
add_subdirectory(cuda)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_file(RESIL_LIT NAMES lit.py lit
  HINTS "${LLVM_INSTALL_PREFIX}/build/utils/lit" "${LLVM_TOOLS_BINARY_DIR}" REQUIRED)
find_program(RESIL_TEST_GCC gcc REQUIRED)
find_program(RESIL_TEST_GXX g++ REQUIRED)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# Ranks often wait, for each other or for a time limit, so one test for each core would leave it idle.
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
math(EXPR workers "2 * ${cores}")
set(lit ${CMAKE_CURRENT_BINARY_DIR}/lit)
file(GENERATE OUTPUT ${lit}
  CONTENT "#!/bin/sh\nexec '${Python3_EXECUTABLE}' '${RESIL_LIT}' --verbose --workers ${workers} \"$@\"\n"
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                   WORLD_READ WORLD_EXECUTE)

# These wait for tens of thousands of messages. Beside a busy process, each costs a time slice.
set(lonely "endurance|many-entries")
add_test(NAME endurance COMMAND ${lit} --filter ${lonely} --workers 1 ${CMAKE_CURRENT_BINARY_DIR})
set_tests_properties(endurance PROPERTIES TIMEOUT 600 RUN_SERIAL ON)

# One run, so that no core idles at the end of each suite. lit starts with the longest tests: by the
# last run, or in a new build by .lit_test_times.txt here.
add_test(NAME suites COMMAND ${lit} --filter-out ${lonely} ${CMAKE_CURRENT_BINARY_DIR})
set_tests_properties(suites PROPERTIES TIMEOUT 2400)
