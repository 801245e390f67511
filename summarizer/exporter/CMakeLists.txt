# Not prometheus-cpp's own CMake package, which also demands the web server of the part that is not used.
find_path(PROMETHEUS_CPP_INCLUDE_DIR prometheus/text_serializer.h)
find_library(PROMETHEUS_CPP_LIBRARY prometheus-cpp-core)
find_path(MICROHTTPD_INCLUDE_DIR microhttpd.h)
find_library(MICROHTTPD_LIBRARY microhttpd)
if(NOT (PROMETHEUS_CPP_INCLUDE_DIR AND PROMETHEUS_CPP_LIBRARY AND MICROHTTPD_INCLUDE_DIR AND MICROHTTPD_LIBRARY))
  message(STATUS "The exporters will not be built: they need prometheus-cpp and libmicrohttpd, with their headers")
  return()
endif()

jobsum_component(exporter USES core log LIBRARIES "${PROMETHEUS_CPP_LIBRARY}" "${MICROHTTPD_LIBRARY}")
target_compile_definitions(jobsum_exporter PRIVATE JOBSUM_VERSION="${PROJECT_VERSION}")
target_include_directories(jobsum_exporter SYSTEM PRIVATE "${PROMETHEUS_CPP_INCLUDE_DIR}" "${MICROHTTPD_INCLUDE_DIR}")
target_link_libraries(jobsum_exporter PUBLIC CLI11::CLI11 fmt::fmt Threads::Threads)

# The program jobsum-<name>-exporter of the sources in the calling folder.
function(jobsum_exporter name)
  set(program jobsum-${name}-exporter)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${program} ${sources})
  target_link_libraries(${program} PRIVATE jobsum::exporter ${ARGN})
  install(TARGETS ${program} COMPONENT ${name}-exporter)
endfunction()

add_subdirectory(node)
add_subdirectory(cluster)
