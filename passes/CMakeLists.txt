set(abi_header ${PROJECT_SOURCE_DIR}/runtime/include/resil_abi.h)
add_custom_command(
  OUTPUT abi_text.h
  COMMAND ${CMAKE_COMMAND} -D INPUT=${abi_header} -D OUTPUT=abi_text.h
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_abi.cmake
  DEPENDS ${abi_header} embed_abi.cmake)

add_library(resil_passes STATIC
  abi_text.h
  analysis/accesses.cpp
  analysis/addresses.cpp
  analysis/allocations.cpp
  analysis/body.cpp
  analysis/call_graph.cpp
  analysis/candidates.cpp
  analysis/constructs.cpp
  analysis/device_code.cpp
  analysis/exits.cpp
  analysis/frames.cpp
  analysis/globals.cpp
  analysis/guards.cpp
  analysis/inventory.cpp
  analysis/layouts.cpp
  analysis/library_types.cpp
  analysis/locals.cpp
  analysis/loops.cpp
  analysis/obstacles.cpp
  analysis/overwrites.cpp
  analysis/parallel.cpp
  analysis/passes.cpp
  analysis/probes.cpp
  analysis/redirections.cpp
  analysis/scope.cpp
  analysis/scratch.cpp
  analysis/serializers.cpp
  analysis/shapes.cpp
  analysis/sharing.cpp
  analysis/types.cpp
  analysis/unit.cpp
  analysis/uses.cpp
  emit/calls.cpp
  emit/emitter.cpp
  emit/explanation.cpp
  emit/places.cpp
  emit/prelude.cpp
  emit/restart.cpp
  emit/rewriter.cpp
  emit/tables.cpp
  input/dialect.cpp
  input/directives.cpp
  input/long_statements.cpp
  input/source.cpp
  instrument.cpp)
target_include_directories(resil_passes
  PUBLIC .
  PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(resil_passes PUBLIC resil_clang PRIVATE resil_options)

# Clang's headers take longer to compile than all the passes, so they are read once for each layer.
set_target_properties(resil_passes PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
get_target_property(sources resil_passes SOURCES)
foreach(source IN LISTS sources)
  set(layer text)
  if(source MATCHES "^analysis/")
    set(layer analysis)
  elseif(source MATCHES "directives|instrument|long_statements")
    set(layer parser)
  endif()
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${layer})
endforeach()

# Never built: it gives each file an entry in compile_commands.json, for editors.
add_library(resil_passes_by_file OBJECT EXCLUDE_FROM_ALL ${sources})
target_include_directories(resil_passes_by_file
  PRIVATE $<TARGET_PROPERTY:resil_passes,INCLUDE_DIRECTORIES>)
target_link_libraries(resil_passes_by_file PRIVATE resil_clang resil_options)
