cmake_minimum_required(VERSION 3.20)
project(jobsum VERSION 0.1.0 DESCRIPTION "Job efficiency summaries for Slurm" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)  # With CMAKE_UNITY_BUILD, each target is one translation unit.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow)

include(GNUInstallDirs)
option(BUILD_TESTING "Build the tests" ON)
set(JOBSUM_PLUGIN_DIR "${CMAKE_INSTALL_LIBDIR}/slurm" CACHE STRING "Where the plugins go, relative to the prefix")

# The build tree has the layout of an installed one, so that a plugin finds jobsum the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR}")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

find_package(Threads REQUIRED)
find_path(SLURM_INCLUDE_DIR slurm/slurmdb.h REQUIRED)
find_library(SLURM_LIBRARY slurm REQUIRED)
add_library(Slurm::headers INTERFACE IMPORTED)
target_include_directories(Slurm::headers INTERFACE "${SLURM_INCLUDE_DIR}")

# libslurm holds the default of PluginDir.
file(STRINGS "${SLURM_LIBRARY}" default_plugin_dir REGEX "^/(.*/)?lib[^/]*/(.*/)?slurm[^/.]*$" LIMIT_COUNT 1)
set(SLURM_PLUGIN_DIR "${default_plugin_dir}" CACHE PATH "Slurm's own plugin folder, where packages put the plugins")

add_subdirectory(summarizer)
set(JOBSUM_EXPORTERS "")
if(TARGET jobsum::exporter)
  set(JOBSUM_EXPORTERS node cluster)
endif()
add_subdirectory(plugin)

add_subdirectory(docs)
add_subdirectory(scripts)

add_subdirectory(tests/bench EXCLUDE_FROM_ALL)
add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
