# libFuzzer targets, which only clang can link. scripts/sanitize builds and runs them.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fuzz")
foreach(target js1_document json_reply remote_read typed_text)
  add_executable(fuzz_${target} ${target}.cpp)
  target_include_directories(fuzz_${target} PRIVATE "${PROJECT_SOURCE_DIR}/summarizer")
  target_link_libraries(fuzz_${target} PRIVATE jobsum::prometheus jobsum::slurm)
  target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
endforeach()
