# All but main(), so that the unit tests can link it. It calls nothing of libslurm's.
file(GLOB sources CONFIGURE_DEPENDS counting/*.cpp)
add_library(jobsum_cluster_counting STATIC ${sources})
target_include_directories(jobsum_cluster_counting PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(jobsum_cluster_counting PUBLIC jobsum::exporter jobsum::slurm)

jobsum_exporter(cluster jobsum_cluster_counting)
