add_library(resil_fortran STATIC
  clauses.c construct.c explanation.c object.c probes.c rewrite.c scope.c source.c syntax.c tables.c types.c
  variables.c)
target_link_libraries(resil_fortran PUBLIC
  resil_readers resil_tool_common resil_options cJSON::cjson elfutils::dw elfutils::elf)
