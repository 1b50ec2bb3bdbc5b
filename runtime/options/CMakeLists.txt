add_library(resil_options STATIC launchers.c open_mpi_versions.c options.c quantities.c record.c)
target_include_directories(resil_options PUBLIC ${PROJECT_SOURCE_DIR}/runtime)
# These names must not leak from libresil into the user's program.
set_target_properties(resil_options PROPERTIES C_VISIBILITY_PRESET hidden)
