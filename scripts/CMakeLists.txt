install(DIRECTORY examples/ DESTINATION "${CMAKE_INSTALL_DATADIR}/jobsum" COMPONENT command)
install(FILES completion/jobsum DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" COMPONENT command)

# A unit names its program's whole path, and `cmake --install --prefix` and cpack settle that only as they install.
function(jobsum_unit name component)
  install(CODE "
    set(bindir \"${CMAKE_INSTALL_BINDIR}\")
    cmake_path(ABSOLUTE_PATH bindir BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
    set(unit \"\${CMAKE_INSTALL_PREFIX}/lib/systemd/system/${name}.service\")
    configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/systemd/${name}.service.in\" \"\$ENV{DESTDIR}\${unit}\"
                   @ONLY NO_SOURCE_PERMISSIONS)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES \"\${unit}\")"
    COMPONENT ${component})
endfunction()

jobsum_unit(jobsum-worker command)
foreach(exporter ${JOBSUM_EXPORTERS})
  jobsum_unit(jobsum-${exporter}-exporter ${exporter}-exporter)
endforeach()

include(packages.cmake)
