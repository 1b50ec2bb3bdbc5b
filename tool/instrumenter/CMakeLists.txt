add_executable(resil-instrumenter main.cpp)
target_link_libraries(resil-instrumenter PRIVATE resil_passes)
set_target_properties(resil-instrumenter PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS resil-instrumenter)
