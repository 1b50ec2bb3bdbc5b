add_executable(group_member Inputs/member.c)
target_link_libraries(group_member PRIVATE resil-group)
set_target_properties(group_member PROPERTIES OUTPUT_NAME member RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
