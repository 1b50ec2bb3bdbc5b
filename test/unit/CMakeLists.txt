# The parts of the runtime that need no MPI, under AddressSanitizer and UndefinedBehaviorSanitizer.
get_target_property(core_sources resil RESIL_CORE_SOURCES)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)

add_library(resil_core_sanitized STATIC ${core_sources})
target_include_directories(resil_core_sanitized PUBLIC
  ${PROJECT_SOURCE_DIR}/runtime ${PROJECT_SOURCE_DIR}/runtime/include)
target_compile_options(resil_core_sanitized PUBLIC ${sanitizers} -O1)
target_link_options(resil_core_sanitized PUBLIC ${sanitizers})
target_link_libraries(resil_core_sanitized PUBLIC Threads::Threads xxHash::xxhash zstd::zstd
  ISAL::isal ${CMAKE_DL_LIBS} m)
# The linter would otherwise check each of these files twice.
set_target_properties(resil_core_sanitized PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

foreach(unit allocation archive blocks containers filter heap image launchers parity phase plan scan
    sensors store writeback)
  add_executable(${unit}_test ${unit}_test.c)
  target_link_libraries(${unit}_test PRIVATE resil_core_sanitized)
  set_target_properties(${unit}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME unit.${unit} COMMAND ${unit}_test)
  set_tests_properties(unit.${unit} PROPERTIES TIMEOUT 60)
endforeach()

add_library(resil_filter_sanitized OBJECT
  ${PROJECT_SOURCE_DIR}/tool/supervisor/filter.c
  ${PROJECT_SOURCE_DIR}/tool/supervisor/launcher_flags.c
  ${PROJECT_SOURCE_DIR}/tool/supervisor/tags.c
  ${PROJECT_SOURCE_DIR}/tool/supervisor/repeats.c
  ${PROJECT_SOURCE_DIR}/tool/common/bytes.c ${PROJECT_SOURCE_DIR}/tool/common/fail.c)
target_include_directories(resil_filter_sanitized PUBLIC ${PROJECT_SOURCE_DIR}/tool)
target_link_libraries(resil_filter_sanitized PUBLIC resil_core_sanitized)
set_target_properties(resil_filter_sanitized PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(filter_test PRIVATE resil_filter_sanitized)

add_library(resil_options_sanitized OBJECT
  ${PROJECT_SOURCE_DIR}/runtime/options/launchers.c ${PROJECT_SOURCE_DIR}/runtime/options/options.c ${PROJECT_SOURCE_DIR}/runtime/options/quantities.c)
target_link_libraries(resil_options_sanitized PUBLIC resil_core_sanitized)
set_target_properties(resil_options_sanitized PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(launchers_test PRIVATE resil_options_sanitized)

set(allocation_sources supervisor/allocation.c supervisor/hostlist.c supervisor/placement.c
  supervisor/launcher_flags.c common/cleanup.c common/process.c
  common/bytes.c common/fail.c common/paths.c common/text.c common/words.c)
list(TRANSFORM allocation_sources PREPEND ${PROJECT_SOURCE_DIR}/tool/)
add_library(resil_allocation_sanitized OBJECT ${allocation_sources})
target_include_directories(resil_allocation_sanitized PUBLIC ${PROJECT_SOURCE_DIR}/tool)
target_link_libraries(resil_allocation_sanitized PUBLIC resil_core_sanitized)
set_target_properties(resil_allocation_sanitized PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(allocation_test PRIVATE resil_allocation_sanitized resil_options_sanitized)
