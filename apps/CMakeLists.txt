find_package(CLI11 2.1 REQUIRED)

# Timing, and what hyfft is timed against. The benchmarks in tests/ use it too.
add_library(hyfft_harness STATIC
  timeout.cpp watchdog.cpp bench/bare_exchange.cpp bench/harness.cpp bench/host_harness.cpp bench/timing.cpp)
target_include_directories(hyfft_harness PUBLIC .. ../include)
target_link_libraries(hyfft_harness PUBLIC MPI::MPI_CXX OpenMP::OpenMP_CXX PRIVATE fmt::fmt)
if(HYFFT_WITH_FFTW)
  target_compile_definitions(hyfft_harness PRIVATE HYFFT_WITH_FFTW)
  target_sources(hyfft_harness PRIVATE bench/fftw_baseline.cpp)
  target_link_libraries(hyfft_harness PRIVATE PkgConfig::fftw)
endif()
if(HYFFT_WITH_CUDA)
  target_compile_definitions(hyfft_harness PRIVATE HYFFT_WITH_CUDA)
  target_sources(hyfft_harness PRIVATE bench/cuda_harness.cu)
  target_link_libraries(hyfft_harness PRIVATE CUDA::cudart CUDA::cufft)
endif()

add_executable(hyfft_program
  common.cpp
  grid.cpp
  info.cpp
  layouts.cpp
  main.cpp
  output_file.cpp
  tune.cpp
  ../base/files.cpp
  ../base/temporary_name.cpp
  bench/axis.cpp
  bench/bench.cpp
  bench/case.cpp
  bench/ghosts.cpp
  bench/halo_case.cpp
  bench/measure.cpp
  bench/plan_case.cpp
  bench/pme_case.cpp
  bench/pme_reference.cpp
  bench/reference.cpp
  bench/report.cpp
  bench/reshape_case.cpp
  bench/scaling.cpp
  bench/sequence.cpp
  bench/signal.cpp
  bench/suites.cpp
  check/check.cpp
  check/paths.cpp
  flow/flow.cpp
  flow/solver.cpp
  pme/case_file.cpp
  pme/host_domain.cpp
  pme/lines.cpp
  pme/pme.cpp
  pme/reciprocal.cpp
  pme/system.cpp
  transform/npy_header.cpp
  transform/npy_reader.cpp
  transform/npy_writer.cpp
  transform/transform.cpp)
set_target_properties(hyfft_program PROPERTIES OUTPUT_NAME hyfft)
target_compile_definitions(hyfft_program PRIVATE HYFFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(hyfft_program PRIVATE hyfft::hyfft hyfft_harness CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
hyfft_join_sources(hyfft_program)
# The library and the program each have a function `fail`.
set_source_files_properties(../base/files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(HYFFT_WITH_CUDA)
  set_source_files_properties(flow/solver.cpp pme/reciprocal.cpp PROPERTIES COMPILE_DEFINITIONS HYFFT_WITH_CUDA)
  target_sources(hyfft_program PRIVATE flow/cuda_launch.cu pme/cuda_domain.cu)
  target_link_libraries(hyfft_program PRIVATE CUDA::cudart)
endif()
