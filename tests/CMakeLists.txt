find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS unit_test_framework)
find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

# Boost.Test's macros take several times longer to optimize than the tests take to run.
add_compile_options(-O0 -Wno-missing-field-initializers)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_library(stand_in_nvml MODULE nvml/stand_in.cpp)
target_link_libraries(stand_in_nvml PRIVATE ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(test_support SYSTEM PUBLIC "${RAPIDJSON_INCLUDE_DIR}" "${PROTOZERO_INCLUDE_DIR}")
target_compile_definitions(test_support PUBLIC BOOST_TEST_DYN_LINK PRIVATE
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}" PROGRAM="$<TARGET_FILE:jobsum>"
  PLUGIN_DIR="$<TARGET_FILE_DIR:spank_jobsum>" 
  STAND_IN_NVML="$<TARGET_FILE:stand_in_nvml>")
target_link_libraries(test_support PUBLIC jobsum::pipeline jobsum::prometheus jobsum::report jobsum::slurm fmt::fmt
                                          Slurm::headers Boost::unit_test_framework ZLIB::ZLIB OpenSSL::Crypto)

# One program a folder. Each file holds the suite of its own name, which CTest runs as <folder>.<suite>.
foreach(folder unit integration)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  if(NOT JOBSUM_EXPORTERS)
    list(FILTER sources EXCLUDE REGEX "/((cluster|node)_[a-z_]*|manual|packages).cpp$")
  endif()
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_support)
  foreach(source ${sources})
    get_filename_component(suite "${source}" NAME_WE)
    add_test(NAME ${folder}.${suite} COMMAND ${folder}_tests --run_test=${suite} --report_level=short)
    set_tests_properties(${folder}.${suite} PROPERTIES LABELS ${folder} TIMEOUT 900)
  endforeach()
endforeach()
target_link_libraries(unit_tests PRIVATE $<TARGET_NAME_IF_EXISTS:jobsum_cluster_counting>)
add_dependencies(integration_tests jobsum spank_jobsum spank_jobsum_gpus jobcomp_jobsum stand_in_nvml)
foreach(exporter ${JOBSUM_EXPORTERS})
  add_dependencies(integration_tests jobsum-${exporter}-exporter)
endforeach()

# What scripts/sanitize builds for TSan, which needs none of the other components.
add_executable(thread_tests EXCLUDE_FROM_ALL unit/backfill_threads.cpp support/checks.cpp support/main.cpp support/stand_ins.cpp)
set_target_properties(thread_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(thread_tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(thread_tests PRIVATE BOOST_TEST_DYN_LINK)
target_link_libraries(thread_tests PRIVATE jobsum::pipeline fmt::fmt Boost::unit_test_framework)

# The longest first, so that none is left to run alone at the end.
set_tests_properties(integration.backfill integration.doctor_samples integration.servers unit.stated_limits PROPERTIES COST 100)

# These depend on how soon a daemon gets its turn.
set_tests_properties(integration.promptness integration.rival_writers PROPERTIES RUN_SERIAL ON)

add_test(NAME unit.layering COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -E -x c++ /dev/null -o /dev/null
  "-I$<JOIN:$<TARGET_PROPERTY:jobsum::pipeline,INCLUDE_DIRECTORIES>,;-I>"
  -include jobsum/core/ports.hpp -include jobsum/slurm/accounting.hpp COMMAND_EXPAND_LISTS)
set_tests_properties(unit.layering PROPERTIES LABELS unit PASS_REGULAR_EXPRESSION "fatal error: '?jobsum/slurm/")
