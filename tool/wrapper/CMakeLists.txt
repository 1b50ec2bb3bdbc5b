add_library(resil_wrapper STATIC
  backend.c chosen_loops.c command_line.c compiler_options.c cuda.c
  directives.c driver.c fortran_unit.c invocation.c language.c link.c
  refusals.c showme.c unit.c ${PROJECT_SOURCE_DIR}/runtime/libc/functions.c
  ${PROJECT_SOURCE_DIR}/runtime/libc/device_functions.c)
target_link_libraries(resil_wrapper PUBLIC resil_fortran resil_tool_common)

foreach(wrapper resilcc|C resilcxx|CXX resilfc|FORTRAN)
  string(REPLACE "|" ";" wrapper ${wrapper})
  list(POP_FRONT wrapper name driver)
  add_executable(${name} main.c)
  target_compile_definitions(${name} PRIVATE RESIL_DRIVER=DRIVER_${driver})
  target_link_libraries(${name} PRIVATE resil_wrapper)
  install(TARGETS ${name} DESTINATION bin)
endforeach()
