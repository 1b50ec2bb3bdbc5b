# FindMPI takes the first mpiexec on PATH, which may belong to another MPI than the compiler does.
cmake_path(GET MPI_C_COMPILER PARENT_PATH mpi_bin_dir)
find_program(RESIL_MPIRUN NAMES mpirun mpiexec NAMES_PER_DIR HINTS "${mpi_bin_dir}" REQUIRED)

add_executable(resil_cli
  compile.c compile_commands.c filter.c flags.c instrument.c job.c main.c relay.c run.c tags.c
  verdict.c)
set_target_properties(resil_cli PROPERTIES OUTPUT_NAME resil)
target_compile_definitions(resil_cli PRIVATE RESIL_MPIRUN="${RESIL_MPIRUN}")
target_link_libraries(resil_cli PRIVATE resil_wrapper resil_options cJSON::cjson Threads::Threads)

install(TARGETS resil_cli DESTINATION bin)
