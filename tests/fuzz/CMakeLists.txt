# The parsers are compiled once more, to tell libFuzzer what an input reached.
set(parsers
  apps/common/common.cpp
  apps/pme/case_file.cpp
  apps/pme/lines.cpp
  apps/transform/npy_header.cpp
  apps/transform/npy_reader.cpp
  base/disk_cache.cpp
  base/files.cpp
  base/record.cpp
  framework/model/hardware.cpp
  framework/setup/settings.cpp
  framework/tuning/tuning_file.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(hyfft_parsers STATIC ${parsers})
target_include_directories(hyfft_parsers PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(hyfft_parsers PUBLIC -fsanitize=fuzzer-no-link -O1)
target_link_options(hyfft_parsers INTERFACE -fsanitize=fuzzer)
target_link_libraries(hyfft_parsers PUBLIC hyfft::hyfft OpenMP::OpenMP_CXX fmt::fmt nlohmann_json::nlohmann_json)

foreach(name case machine npy settings tuning)
  add_executable(hyfft_fuzz_${name} ${name}.cpp)
  target_link_libraries(hyfft_fuzz_${name} PRIVATE hyfft_parsers)
endforeach()
