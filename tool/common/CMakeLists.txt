add_library(resil_tool_common STATIC
  bytes.c cleanup.c display.c fail.c imports.c mpis.c network.c paths.c process.c spelling.c
  text.c words.c)
target_include_directories(resil_tool_common PRIVATE ${PROJECT_BINARY_DIR})
target_include_directories(resil_tool_common PUBLIC
  ${PROJECT_SOURCE_DIR}/tool ${PROJECT_SOURCE_DIR}/runtime)
