add_subdirectory(options)
add_subdirectory(group)
add_subdirectory(stage)
add_subdirectory(cuda)
add_subdirectory(offload)
include(mpi/functions.cmake)

# These know nothing of MPI, and the unit tests build them again under the sanitizers.
set(core_sources
  base/buffer.c base/context.c base/draft.c base/map.c base/report.c base/scalars.c base/spill.c base/thread.c
  checkpoint/redundancy/parity_groups.c checkpoint/redundancy/partners.c
  cxx/streams.cpp
  files/children.c files/claims.c files/cookies.c files/copy.c files/descriptors.c files/digest.c
  files/format_1.c files/input.c files/inputs.c files/kernel_audit.c files/mapped_changes.c
  files/mappings.c files/mute.c files/ongoing.c files/originals.c files/ownership.c files/pipes.c
  files/provider.c files/recipes.c files/remote.c files/saved_descriptors.c files/saved_files.c
  files/streams.c files/supervisor.c files/touches.c files/undo.c files/undo_apply.c
  files/undo_log.c files/write_guard.c
  job/free_memory.c job/phase.c
  monitor/sensors.c monitor/site_check.c
  recovery/plan.c
  state/anonymous.c state/clocks.c state/description.c state/files.c state/foreign.c state/globals.c
  state/heap.c state/hidden.c state/image.c state/layout.c state/location.c state/module_classes.c
  state/modules.c state/obstacles.c state/owners.c state/pointers.c state/providers.c state/ranges.c
  state/reach.c state/rows.c state/scan.c state/scan_untyped.c state/serializers.c state/slots.c
  state/symbol_map.c state/symbols.c state/thread_locals.c state/translation.c state/types.c
  state/devices/device_heap.c state/devices/devices.c state/devices/objects.c
  state/untyped.c state/views.c state/written_pages.c state/zeros.c state/zone.c
  store/archive_read.c store/archive_write.c store/blocks.c store/cache.c store/catalog.c
  store/device_blocks.c
  store/erasure.c store/job_file.c store/journal.c store/lock.c store/manifest.c store/tier.c
  store/writeback.c)
list(TRANSFORM core_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)

add_library(resil SHARED ${core_sources}
  checkpoint/budget.c checkpoint/unchanged.c checkpoint/redundancy/standby.c
  checkpoint/cadence.c checkpoint/checkpoint.c checkpoint/meetings.c checkpoint/preemption.c
  checkpoint/rounds.c checkpoint/saving.c checkpoint/schedule.c checkpoint/snapshots.c
  checkpoint/stopping.c checkpoint/wakeup.c
  checkpoint/files/directory.c checkpoint/files/exits.c checkpoint/files/fetching.c
  checkpoint/files/file_rollback.c checkpoint/files/flush.c checkpoint/files/outside_changes.c
  checkpoint/files/parity_records.c checkpoint/files/removed_files.c
  checkpoint/redundancy/bulk.c checkpoint/redundancy/decoding.c checkpoint/redundancy/mirror.c
  checkpoint/redundancy/parity.c checkpoint/redundancy/redundancy.c checkpoint/redundancy/transfer.c
  cxx/unwinding.cpp
  entry/devices.c entry/fortran_callbacks.c entry/fortran_calls.c entry/fortran_loop.c
  entry/entry.c entry/fixed_addresses.c entry/iterate.c entry/launch.c entry/loop.c
  entry/mpi_callers.c entry/mpi_calls.cpp entry/parallel_loop.c entry/units.c
  job/callers.c job/coverage.c job/ending.c job/events.c job/job.c job/kills.c job/launcher.c job/output.c
  job/mpi_lock.c job/placement.c job/record.c job/roster.c job/settings.c job/watchdog.c
  libc/device_functions.c
  libc/allocation.c libc/chance.c libc/changes.c libc/file_calls.c libc/functions.c libc/imports.c
  libc/listings.c libc/mappings.c libc/new.cpp libc/open.c libc/opening.c libc/polls.c
  libc/library_allocators.c libc/processes.c libc/profiling.c
  libc/refusals.c libc/results.c libc/scanf.c libc/set_up_reads.c libc/status.c
  libc/stdio.c libc/stdio_hooks.c libc/stubs.c libc/syscall.c libc/temporaries.c libc/threads.c
  libc/time.c libc/transfer.c libc/waits.c libc/walks.c
  lifecycle/finish.c lifecycle/session.c lifecycle/world.c lifecycle/start.c
  message_log/catch_up.c message_log/choices.c message_log/determinants.c message_log/level.c
  message_log/local_recovery.c message_log/local_vote.c message_log/logged_collectives.c
  message_log/message_log.c message_log/participant.c message_log/receipts.c message_log/redo.c
  message_log/results.c message_log/traffic.c
  migrate/clone.c migrate/evacuation.c migrate/spare_choice.c migrate/successor.c
  monitor/fencing.c monitor/health.c monitor/orders.c monitor/probes.c monitor/pace.c monitor/peers.c
  monitor/watches.c
  mpi/addresses.c mpi/attributes.c mpi/call.c mpi/collectives.c mpi/comms.c mpi/completion.c
  mpi/datatypes.c mpi/derive.c mpi/errors.c mpi/exchange.c mpi/fence.c mpi/groups.c mpi/info.c
  mpi/io.c mpi/io_access.c mpi/locks.c mpi/messages.c mpi/numbers.c mpi/payload.c mpi/probes.c
  mpi/recipes.c mpi/reductions.c mpi/requests.c mpi/rma_operations.c mpi/topologies.c mpi/transit.c
  mpi/fortran.c mpi/generalized.c mpi/persistent.c
  mpi/dynamic_windows.c mpi/io_shared.c mpi/native_windows.c mpi/shared_windows.c
  mpi/large_counts.c mpi/local.c mpi/partitioned.c mpi/refused.c mpi/synchronous.c
  mpi/windows.c
  process/arguments.c process/conversions.c process/cxx_hooks.c process/cxx_library.cpp
  process/cxx_streams.c
  process/deadline.c process/environment.c process/exit_handlers.c process/getopt.c
  process/hidden_variables.c process/libraries.c process/limits.c process/load_area.c
  process/locale.c process/openmp_settings.c process/pointer.c process/process.c
  process/results.c process/saved_workers.c
  process/signals.c process/team_data.c process/thread_data.c process/thread_keys.c
  process/thread_state.c process/timers.c process/workers.c
  reconfigure/block_names.c reconfigure/changes.c reconfigure/reconfigure.c
  reconfigure/set_up_files.c
  recovery/announce.c recovery/callbacks.c recovery/crashes.c recovery/deferral.c
  recovery/hand_over.c recovery/lost_hosts.c
  recovery/protocol.c recovery/rebuild.c recovery/repair.c recovery/resume.c recovery/rollback.c
  recovery/shutdown.c recovery/unwind_tables.c
  replay/answers.c replay/frames.c replay/initial.c replay/mode.c replay/portions.c replay/protect.c
  replay/fortran_frames.c replay/routes.c replay/values.c
  state/program_heap.c state/ticks.c state/type_map.c
  ulfm/process_map.c ulfm/team.c)
if(RESIL_HAS_ULFM)
  target_sources(resil PRIVATE ulfm/open_mpi_fixes.c ulfm/shared_queues.c)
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
  resil_options resil-group Threads::Threads xxHash::xxhash zstd::zstd ISAL::isal
  ${CMAKE_DL_LIBS} m)
target_link_options(resil PRIVATE LINKER:--as-needed LINKER:-z,now)
# MPICH, MVAPICH and Intel MPI have one binary interface, in libraries of several names. The runtime
# takes the one that the program has.
if(RESIL_IS_MPICH)
  target_include_directories(resil SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS})
else()
  target_link_libraries(resil PRIVATE MPI::MPI_C)
  target_link_options(resil PRIVATE LINKER:--no-undefined)
endif()
# entry/entry.c must act before any library's constructor.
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

foreach(header resil.h resil.hpp resil_abi.h resil_fortran_abi.h resil.f90)
  configure_file(include/${header} ${PROJECT_BINARY_DIR}/include/${header} COPYONLY)
endforeach()

# Later versions of gfortran read this one's module too.
find_program(RESIL_GFORTRAN gfortran)
if(RESIL_GFORTRAN)
  set(module ${PROJECT_BINARY_DIR}/include/resil.mod)
  add_custom_command(OUTPUT ${module} DEPENDS include/resil.f90
    COMMAND ${RESIL_GFORTRAN} -Wall -Wextra $<$<BOOL:${RESIL_WERROR}>:-Werror> -fsyntax-only
      -J${PROJECT_BINARY_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/include/resil.f90
    COMMAND ${CMAKE_COMMAND} -E touch ${module}
    COMMAND_EXPAND_LISTS)
  add_custom_target(fortran_module ALL DEPENDS ${module})
endif()
