# What scripts/bench needs besides jobsum itself. None of it is installed.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")

add_executable(write_loop write_loop.cpp)
target_include_directories(write_loop PRIVATE "${PROJECT_SOURCE_DIR}/summarizer")
target_link_libraries(write_loop PRIVATE jobsum::slurm Slurm::headers Threads::Threads)

# Stand-ins with the plugins' names, which load the real ones and log how long each hook takes.
foreach(kind spank jobcomp)
  add_library(timed_${kind} MODULE stopwatch.cpp)
  set_target_properties(timed_${kind} PROPERTIES PREFIX "" OUTPUT_NAME ${kind}_jobsum)
  target_link_libraries(timed_${kind} PRIVATE Slurm::headers ${CMAKE_DL_LIBS})
  target_compile_definitions(timed_${kind} PRIVATE REAL_PLUGIN="$<TARGET_FILE:${kind}_jobsum>"
    PLUGIN_TYPE="$<IF:$<STREQUAL:${kind},spank>,spank,jobcomp/jobsum>")
endforeach()

add_library(idle_epilog MODULE idle_epilog.cpp)
set_target_properties(idle_epilog PROPERTIES PREFIX "")
target_include_directories(idle_epilog PRIVATE $<TARGET_PROPERTY:spank_jobsum,INCLUDE_DIRECTORIES> "${PROJECT_SOURCE_DIR}/plugin")
target_compile_definitions(idle_epilog PRIVATE JOBSUM_PLUGIN_NAME="idle")
target_link_options(idle_epilog PRIVATE "LINKER:--as-needed")
