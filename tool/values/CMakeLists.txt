# The runtime's own readers of files and of the heap.
set(borrowed base/buffer.c base/context.c base/map.c base/report.c base/scalars.c base/spill.c
  base/thread.c
  files/claims.c files/copy.c files/digest.c files/undo_apply.c files/undo_log.c
  files/write_guard.c state/files.c state/heap.c
  state/rows.c state/zone.c store/archive_read.c store/catalog.c)
list(TRANSFORM borrowed PREPEND ${PROJECT_SOURCE_DIR}/runtime/)
add_library(resil_readers OBJECT ${borrowed})
target_include_directories(resil_readers PUBLIC
  ${PROJECT_SOURCE_DIR}/runtime ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(resil_readers PUBLIC Threads::Threads xxHash::xxhash zstd::zstd ${CMAKE_DL_LIBS})
# The linter would otherwise check each of these files twice.
set_target_properties(resil_readers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_library(resil_values STATIC
  bounds.c type_map_reader.c compare.c select.c show.c stored.c access_path.c view.c)
target_link_libraries(resil_values PUBLIC resil_readers resil_tool_common m)
