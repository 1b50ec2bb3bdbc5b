add_library(resil-prrte MODULE lost_daemons.c)
target_include_directories(resil-prrte PRIVATE ${PROJECT_SOURCE_DIR}/tool)
target_link_libraries(resil-prrte PRIVATE ${CMAKE_DL_LIBS})
install(TARGETS resil-prrte DESTINATION lib)
