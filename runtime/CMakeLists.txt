add_subdirectory(options)
add_subdirectory(group)
add_subdirectory(stage)
include(mpi/functions.cmake)

# These know nothing of MPI, and the unit tests build them again under the sanitizers.
set(core_sources
  base/buffer.c base/context.c base/draft.c base/map.c base/report.c base/spill.c base/thread.c
  cxx/streams.cpp
  files/children.c files/cookies.c files/copy.c files/descriptors.c files/format_1.c files/input.c
  files/kernel_audit.c files/mapped_changes.c files/mappings.c files/mute.c files/originals.c files/pipes.c
  files/provider.c files/recipes.c files/remote.c files/saved_descriptors.c files/saved_files.c
  files/streams.c files/supervisor.c files/touches.c files/undo.c files/undo_apply.c
  files/undo_log.c files/claims.c files/digest.c files/inputs.c files/ownership.c
  files/ongoing.c
  health/sensors.c health/site_check.c
  recover/groups.c recover/partners.c recover/plan.c
  store/blocks.c store/erasure.c store/manifest.c
  state/clocks.c state/files.c state/foreign.c state/globals.c state/heap.c state/hidden.c
  state/image.c state/location.c state/modules.c state/obstacles.c state/pointers.c
  state/ranges.c state/scan.c state/serializers.c state/types.c state/zone.c
  state/description.c state/glossary.c state/owners.c state/symbols.c
  state/translation.c state/views.c
  state/anonymous.c state/layout.c state/module_classes.c state/scan_untyped.c state/slots.c
  state/thread_locals.c state/untyped.c
  state/providers.c state/reach.c state/rows.c
  store/archive_read.c store/archive_write.c store/catalog.c store/job_file.c store/journal.c
  store/writeback.c
  store/lock.c store/shelf.c store/tier.c)
list(TRANSFORM core_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)

add_library(resil SHARED ${core_sources}
  libc/functions.c libc/imports.c libc/refusals.c libc/results.c libc/scanf.c libc/stubs.c
  cxx/new.cpp cxx/unwinding.cpp
  libc/allocation.c libc/answers.c libc/chance.c libc/mappings.c libc/open.c
  libc/program_heap.c libc/ticks.c libc/time.c
  libc/callers.c libc/changes.c libc/file_calls.c libc/listings.c libc/opening.c libc/processes.c
  libc/set_up_reads.c libc/status.c libc/stdio.c libc/stdio_hooks.c libc/temporaries.c
  libc/transfer.c libc/walks.c
  local/choices.c local/consent.c local/deposits.c local/ghosts.c local/level.c local/local.c
  local/logbook.c local/pressure.c local/receipts.c local/redo.c local/results.c local/traffic.c
  local/vigil.c
  mpi/addresses.c mpi/attributes.c mpi/call.c mpi/collectives.c mpi/comms.c mpi/completion.c
  mpi/datatypes.c mpi/derive.c mpi/errors.c mpi/groups.c mpi/info.c mpi/io.c mpi/io_access.c
  mpi/local.c mpi/messages.c mpi/numbers.c mpi/payload.c mpi/reductions.c
  mpi/fence.c mpi/locks.c mpi/orders.c mpi/parcels.c mpi/probes.c mpi/recipes.c mpi/requests.c mpi/session.c
  mpi/topologies.c mpi/transit.c mpi/unprotected.c mpi/windows.c
  recover/callbacks.c recover/checkpoint.c recover/crashes.c recover/ending.c
  recover/entry.c recover/frames.c recover/iterate.c recover/job.c recover/kills.c
  recover/launcher.c recover/loop.c recover/mirror.c
  recover/meetings.c recover/output.c recover/protect.c recover/record.c recover/recovery.c
  recover/repair.c recover/rollback.c recover/rounds.c recover/routes.c recover/schedule.c
  recover/team.c recover/units.c recover/watchdog.c
  recover/events.c recover/exits.c
  recover/cadence.c recover/directory.c recover/fetching.c recover/filing.c recover/nodes.c
  recover/courier.c recover/gathering.c recover/parity.c recover/placement.c recover/rebuild.c
  recover/resume.c recover/saving.c recover/stopping.c recover/transfer.c
  recover/preemption.c recover/wakeup.c
  recover/fencing.c recover/peers.c recover/seating.c recover/snapshots.c recover/watches.c
  recover/removed_files.c recover/strangers.c
  state/atlas.c
  reconfigure/block_names.c reconfigure/changes.c reconfigure/initial.c reconfigure/portions.c
  reconfigure/reconfigure.c reconfigure/set_up_files.c reconfigure/values.c
  libc/polls.c libc/syscall.c libc/threads.c libc/waits.c
  process/libraries.c process/load_area.c process/saved_workers.c process/team_data.c
  process/thread_data.c process/workers.c recover/fixed_addresses.c recover/unwind_tables.c
  process/arguments.c process/conversions.c process/cxx_library.cpp process/cxx_streams.c
  process/environment.c
  process/exit_handlers.c process/getopt.c process/hidden_variables.c process/limits.c
  process/locale.c process/pointer.c process/process.c process/results.c process/signals.c
  process/thread_keys.c process/thread_state.c process/timers.c
  control/orders.c control/roster.c health/health.c health/pace.c
  move/casting.c move/clone.c move/evacuation.c move/understudy.c)
if(RESIL_HAS_ULFM)
  target_sources(resil PRIVATE recover/cures.c)
endif()
set_target_properties(resil PROPERTIES
  C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  RESIL_CORE_SOURCES "${core_sources}")
target_include_directories(resil PRIVATE . include ${CMAKE_CURRENT_BINARY_DIR})
# MPICH's header exports the wrappers only with HAVE_VISIBILITY.
target_compile_definitions(resil PRIVATE RESIL_RUNTIME HAVE_VISIBILITY)
# A failure unwinds through the wrappers. The library defines malloc and its kin, so the compiler
# must not turn one into another.
target_compile_options(resil PRIVATE -fexceptions -fno-builtin-malloc -fno-builtin-calloc)
target_link_libraries(resil PRIVATE
  resil_options resil-group MPI::MPI_C Threads::Threads xxHash::xxhash zstd::zstd ISAL::isal
  ${CMAKE_DL_LIBS} m)
target_link_options(resil PRIVATE LINKER:--as-needed LINKER:--no-undefined LINKER:-z,now)
# recover/entry.c must act before any library's constructor.
target_link_options(resil PRIVATE LINKER:-z,initfirst)
# The libraries that are loaded after these must stay in place when a release changes their size.
foreach(library resil resil-group)
  target_link_options(${library} PRIVATE LINKER:-T,${CMAKE_CURRENT_SOURCE_DIR}/constant_size.ld)
endforeach()
# libc/imports.c takes the number of libresil's symbols from the older kind of hash table.
target_link_options(resil PRIVATE LINKER:--hash-style=both)

# The version that the C library gives to mmap: its oldest on this processor.
set(libc_version GLIBC_2.17)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(libc_version GLIBC_2.2.5)
endif()
file(CONFIGURE OUTPUT versions.map CONTENT "${libc_version} {};\n")
target_compile_definitions(resil PRIVATE LIBC_VERSION="${libc_version}")
target_link_options(resil PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/versions.map)

foreach(header resil.h resil.hpp)
  configure_file(include/${header} ${PROJECT_BINARY_DIR}/include/${header} COPYONLY)
endforeach()
