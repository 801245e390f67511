# The plugins link none of jobsum's libraries, and take Slurm's symbols from the daemon that loads them.
file(RELATIVE_PATH program_from_plugins "${CMAKE_INSTALL_PREFIX}/${JOBSUM_PLUGIN_DIR}" "${CMAKE_INSTALL_FULL_BINDIR}/jobsum")

function(jobsum_plugin name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${JOBSUM_PLUGIN_DIR}")
  target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:jobsum::core,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(${name} PRIVATE Slurm::headers Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_definitions(${name} PRIVATE JOBSUM_FROM_PLUGINS="${program_from_plugins}"
                                             JOBSUM_INSTALLED="${CMAKE_INSTALL_FULL_BINDIR}/jobsum")
  # Lazy binding, because srun and sacct load the plugins too, and need not have all that the daemons have.
  target_link_options(${name} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" "LINKER:-z,lazy")
  add_dependencies(${name} jobsum)
  # `cmake --install` keeps to its prefix. A package, which is made for /usr, goes to Slurm's folder.
  install(TARGETS ${name} LIBRARY DESTINATION "${JOBSUM_PLUGIN_DIR}" COMPONENT plugins-in-prefix)
  if(SLURM_PLUGIN_DIR)
    file(RELATIVE_PATH from_usr /usr "${SLURM_PLUGIN_DIR}")
    install(TARGETS ${name} LIBRARY DESTINATION "${from_usr}" COMPONENT plugins EXCLUDE_FROM_ALL)
  endif()
endfunction()

jobsum_plugin(jobcomp_jobsum jobcomp.cpp launch.cpp supervisor.cpp)
jobsum_plugin(spank_jobsum spank.cpp launch.cpp)
jobsum_plugin(spank_jobsum_gpus spank_gpus.cpp)

# Every srun, step and epilog loads these. The shared libstdc++ would cost each a millisecond, and under a user's
# LD_LIBRARY_PATH could be too old.
foreach(name jobsum jobsum_gpus)
  target_compile_definitions(spank_${name} PRIVATE JOBSUM_PLUGIN_NAME="${name}")
  target_link_options(spank_${name} PRIVATE -static-libstdc++ -static-libgcc "LINKER:--gc-sections,--as-needed")
endforeach()
