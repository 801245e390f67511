find_package(Boost 1.74 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(Lua 5.3 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Snappy REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(tomlplusplus REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

# A static library jobsum::<name> of the sources in a folder. Each gets an include path that holds only its own
# headers, so a component that includes one that it does not use fails to compile.
function(jobsum_component name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/summarizer/${name}/*.cpp")
  add_library(jobsum_${name} STATIC ${sources})
  add_library(jobsum::${name} ALIAS jobsum_${name})
  list(TRANSFORM arg_USES PREPEND jobsum::)
  set(headers "${PROJECT_BINARY_DIR}/headers/${name}/include")
  file(MAKE_DIRECTORY "${headers}/jobsum")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include/jobsum/${name}" "${headers}/jobsum/${name}" SYMBOLIC)
  target_include_directories(jobsum_${name} PUBLIC "${headers}")
  target_include_directories(jobsum_${name} SYSTEM PRIVATE "${RAPIDJSON_INCLUDE_DIR}" "${PROTOZERO_INCLUDE_DIR}")
  target_link_libraries(jobsum_${name} PUBLIC ${arg_USES} PRIVATE fmt::fmt ${arg_LIBRARIES})
endfunction()

jobsum_component(core LIBRARIES ZLIB::ZLIB OpenSSL::Crypto)
jobsum_component(log USES core LIBRARIES spdlog::spdlog)
jobsum_component(config USES core LIBRARIES tomlplusplus::tomlplusplus)
jobsum_component(prometheus USES core config log LIBRARIES Snappy::snappy Boost::headers ${CMAKE_DL_LIBS})
target_include_directories(jobsum_prometheus SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})  # See libcurl.hpp.
jobsum_component(slurm USES core LIBRARIES Slurm::headers "${SLURM_LIBRARY}")
jobsum_component(pipeline USES core log LIBRARIES Threads::Threads)
jobsum_component(report USES core config LIBRARIES ${LUA_LIBRARIES})
target_include_directories(jobsum_report SYSTEM PRIVATE "${LUA_INCLUDE_DIR}")
jobsum_component(doctor USES config pipeline prometheus slurm)

# libslurm's own plugins look for these in the program; see slurm/releases.cpp.
foreach(symbol slurmdbd_msg_type_2_str slurmdbd_free_conf wait_fd_readable conn_mode_to_str)
  target_link_options(jobsum_slurm INTERFACE "LINKER:--export-dynamic-symbol=${symbol}")
endforeach()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS config/dialects.toml)
file(READ config/dialects.toml dialects)
file(CONFIGURE OUTPUT generated/dialects.inc CONTENT "R\"toml(@dialects@)toml\"\n" @ONLY)
target_include_directories(jobsum_config SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")

add_subdirectory(exporter)

file(GLOB commands CONFIGURE_DEPENDS cli/*.cpp)
add_executable(jobsum ${commands})
target_compile_definitions(jobsum PRIVATE JOBSUM_VERSION="${PROJECT_VERSION}")
target_link_libraries(jobsum PRIVATE jobsum::doctor jobsum::pipeline jobsum::prometheus jobsum::report jobsum::slurm
                                     CLI11::CLI11 fmt::fmt)
install(TARGETS jobsum COMPONENT command)

# MailProg takes no arguments, so jobsum goes by the name that it is called by.
add_custom_command(TARGET jobsum POST_BUILD
  COMMAND "${CMAKE_COMMAND}" -E create_symlink jobsum "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/jobsum-mail")
install(FILES "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/jobsum-mail" TYPE BIN COMPONENT command)

