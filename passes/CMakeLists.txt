set(abi_header ${PROJECT_SOURCE_DIR}/runtime/include/resil_abi.h)
add_custom_command(
  OUTPUT abi_text.h
  COMMAND ${CMAKE_COMMAND} -D INPUT=${abi_header} -D OUTPUT=abi_text.h
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_abi.cmake
  DEPENDS ${abi_header} embed_abi.cmake)

add_library(resil_passes STATIC
  abi_text.h
  analysis/allocations.cpp
  analysis/body.cpp
  analysis/call_graph.cpp
  analysis/constructs.cpp
  analysis/exits.cpp
  analysis/frames.cpp
  analysis/globals.cpp
  analysis/guards.cpp
  analysis/inventory.cpp
  analysis/library_types.cpp
  analysis/locals.cpp
  analysis/loops.cpp
  analysis/obstacles.cpp
  analysis/passes.cpp
  analysis/redirections.cpp
  analysis/scope.cpp
  analysis/serializers.cpp
  analysis/types.cpp
  analysis/unit.cpp
  analysis/uses.cpp
  emit/calls.cpp
  emit/emitter.cpp
  emit/places.cpp
  emit/prelude.cpp
  emit/restart.cpp
  emit/rewriter.cpp
  emit/tables.cpp
  input/dialect.cpp
  input/directives.cpp
  input/source.cpp
  instrument.cpp)
target_include_directories(resil_passes
  PUBLIC .
  PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(resil_passes PUBLIC resil_clang)
target_precompile_headers(resil_passes PRIVATE
  <clang/AST/ASTContext.h> <clang/AST/Attr.h> <clang/AST/DeclTemplate.h> <clang/AST/ExprCXX.h>
  <clang/AST/StmtCXX.h>)
