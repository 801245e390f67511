install(DIRECTORY ./ DESTINATION "${CMAKE_INSTALL_DOCDIR}/docs" COMPONENT command
        FILES_MATCHING PATTERN "*.md" PATTERN man EXCLUDE)
install(FILES ../README.md ../CHANGELOG.md ../CONTRIBUTING.md ../LICENSE TYPE DOC COMPONENT command)

find_program(SCDOC scdoc)
if(NOT SCDOC)
  message(STATUS "The man pages will not be built: they need scdoc")
  return()
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../scripts/examples/jobsum.toml)
file(READ ../scripts/examples/jobsum.toml example_configuration)
string(STRIP "${example_configuration}" example_configuration)

function(jobsum_man_page name section component)
  set(page ${name}.${section})
  configure_file(man/${page}.scd ${page}.scd @ONLY)
  add_custom_command(OUTPUT ${page}.gz DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/${page}.scd"
    COMMAND "${SCDOC}" < ${page}.scd > ${page}
    COMMAND gzip --force --no-name ${page})
  add_custom_target(${page}-man ALL DEPENDS ${page}.gz)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${page}.gz" DESTINATION "${CMAKE_INSTALL_MANDIR}/man${section}"
          COMPONENT ${component})
endfunction()

jobsum_man_page(jobsum 1 command)
jobsum_man_page(jobsum.toml 5 command)
foreach(exporter ${JOBSUM_EXPORTERS})
  jobsum_man_page(jobsum-${exporter}-exporter 8 ${exporter}-exporter)
endforeach()
