add_library(resil_wrapper STATIC
  backend.c command_line.c compiler_options.c cuda.c
  directives.c driver.c invocation.c language.c link.c
  refusals.c showme.c unit.c ${PROJECT_SOURCE_DIR}/runtime/libc/functions.c
  ${PROJECT_SOURCE_DIR}/runtime/libc/device_functions.c)
target_link_libraries(resil_wrapper PUBLIC resil_tool_common)

add_executable(resilcc main.c)
target_compile_definitions(resilcc PRIVATE RESIL_WRAPS_CXX=false)
target_link_libraries(resilcc PRIVATE resil_wrapper)

add_executable(resilcxx main.c)
target_compile_definitions(resilcxx PRIVATE RESIL_WRAPS_CXX=true)
target_link_libraries(resilcxx PRIVATE resil_wrapper)

install(TARGETS resilcc resilcxx DESTINATION bin)
