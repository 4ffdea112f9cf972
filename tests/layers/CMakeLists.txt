set(check -P ${CMAKE_CURRENT_SOURCE_DIR}/check_includes.cmake)
hyfft_test(layers COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} ${check})

# The same check must find an include that points upwards.
set(planted ${CMAKE_CURRENT_BINARY_DIR}/planted)
file(WRITE ${planted}/kernels/device/part.hpp "#include \"kernels/cuda/graph.hpp\"\n")
hyfft_test(layers_planted COMMAND ${CMAKE_COMMAND} -DROOT=${planted} ${check})
set_tests_properties(layers_planted PROPERTIES
  PASS_REGULAR_EXPRESSION "kernels/device/part.hpp may not include kernels/cuda/graph.hpp")
