find_package(CLI11 2.1 REQUIRED)

# Timing, and what hyfft is timed against. The benchmarks in tests/ use it too.
add_library(hyfft_harness STATIC
  bench/baselines/bare_exchange.cpp
  bench/baselines/harness.cpp
  bench/baselines/host_harness.cpp
  bench/baselines/timing.cpp
  common/timeout.cpp
  common/watchdog.cpp)
target_include_directories(hyfft_harness PUBLIC ..)
target_link_libraries(hyfft_harness PUBLIC hyfft_mpi OpenMP::OpenMP_CXX PRIVATE fmt::fmt)
if(HYFFT_WITH_FFTW)
  target_compile_definitions(hyfft_harness PRIVATE HYFFT_WITH_FFTW)
  target_sources(hyfft_harness PRIVATE bench/baselines/fftw_baseline.cpp)
  target_link_libraries(hyfft_harness PRIVATE PkgConfig::fftw)
endif()
if(HYFFT_WITH_CUDA)
  target_compile_definitions(hyfft_harness PRIVATE HYFFT_WITH_CUDA)
  target_sources(hyfft_harness PRIVATE bench/baselines/cuda_harness.cu)
  target_link_libraries(hyfft_harness PRIVATE CUDA::cudart CUDA::cufft)
endif()

add_executable(hyfft_program
  main.cpp
  ../base/files.cpp
  ../base/temporary_name.cpp
  bench/bench.cpp
  bench/measure.cpp
  bench/report.cpp
  bench/scaling.cpp
  bench/suites.cpp
  bench/cases/atoms_case.cpp
  bench/cases/case.cpp
  bench/cases/halo_case.cpp
  bench/cases/plan_case.cpp
  bench/cases/pme_case.cpp
  bench/cases/reshape_case.cpp
  bench/reference/axis.cpp
  bench/reference/ghosts.cpp
  bench/reference/pme_reference.cpp
  bench/reference/reference.cpp
  bench/reference/sequence.cpp
  bench/reference/signal.cpp
  bench/reference/water.cpp
  check/check.cpp
  check/paths.cpp
  common/common.cpp
  common/grid.cpp
  common/layouts.cpp
  common/output_file.cpp
  flow/flow.cpp
  flow/solver.cpp
  info/info.cpp
  pme/case_file.cpp
  pme/lines.cpp
  pme/pme.cpp
  pme/reciprocal.cpp
  pme/system.cpp
  transform/npy_header.cpp
  transform/npy_reader.cpp
  transform/npy_writer.cpp
  transform/transform.cpp
  tune/tune.cpp)
set_target_properties(hyfft_program PROPERTIES OUTPUT_NAME hyfft)
target_compile_definitions(hyfft_program PRIVATE HYFFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(hyfft_program PRIVATE
  hyfft_mpi hyfft::hyfft hyfft_harness CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
hyfft_join_sources(hyfft_program)
# The library and the program each have a function `fail`.
set_source_files_properties(../base/files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(HYFFT_WITH_CUDA)
  set_source_files_properties(flow/solver.cpp PROPERTIES COMPILE_DEFINITIONS HYFFT_WITH_CUDA)
  target_sources(hyfft_program PRIVATE flow/cuda_launch.cu)
  target_link_libraries(hyfft_program PRIVATE CUDA::cudart)
endif()
