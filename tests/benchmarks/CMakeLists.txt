find_package(CLI11 2.1 REQUIRED)

# Built with the tests, but never run by them: they measure speed.
add_executable(hyfft_call_benchmark call.cpp)
target_link_libraries(hyfft_call_benchmark PRIVATE hyfft::hyfft hyfft_harness fmt::fmt)

add_executable(hyfft_copy_benchmark copy.cpp)
target_link_libraries(hyfft_copy_benchmark PRIVATE hyfft_objects hyfft_harness)

add_executable(hyfft_overlap_benchmark overlap.cpp slow_link.cpp)
target_link_libraries(hyfft_overlap_benchmark PRIVATE hyfft::hyfft hyfft_harness fmt::fmt)

add_executable(hyfft_machine_benchmark machine.cpp)
target_link_libraries(hyfft_machine_benchmark PRIVATE hyfft_objects hyfft_harness)

add_executable(hyfft_planning_benchmark planning.cpp)
target_link_libraries(hyfft_planning_benchmark PRIVATE hyfft_objects)

add_executable(hyfft_defaults_benchmark defaults.cpp)
target_link_libraries(hyfft_defaults_benchmark PRIVATE hyfft_objects CLI11::CLI11)

add_executable(hyfft_tuning_benchmark tuning.cpp)
target_link_libraries(hyfft_tuning_benchmark PRIVATE hyfft_objects hyfft_harness CLI11::CLI11 nlohmann_json::nlohmann_json)

if(HYFFT_WITH_CUDA)
  add_executable(hyfft_design_benchmark designs.cpp)
  target_link_libraries(hyfft_design_benchmark PRIVATE hyfft_objects CLI11::CLI11 CUDA::cudart)
endif()
