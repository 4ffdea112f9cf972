# They need NumPy, SciPy, pytest and mpi4py in the Python that the package was built for.
find_package(Python REQUIRED COMPONENTS Interpreter)
set(path PYTHONPATH=${PROJECT_BINARY_DIR}/python)

foreach(device host gpu)
  foreach(ranks 1 2)
    hyfft_test(python_${device}_${ranks}_ranks
      COMMAND ${launcher} ${ranks} ${Python_EXECUTABLE} -m unittest discover ${CMAKE_CURRENT_SOURCE_DIR}
      ENVIRONMENT ${path} TEST_DEVICE=${device})
  endforeach()
  hyfft_test(python_${device}_jax
    COMMAND ${launcher} 1 ${Python_EXECUTABLE} -m unittest discover ${CMAKE_CURRENT_SOURCE_DIR} jax_arrays.py
    ENVIRONMENT ${path} TEST_DEVICE=${device})
endforeach()

foreach(package numpy scipy)
  hyfft_test(python_${package}_tests
    COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/upstream/run.py ${package}
    ENVIRONMENT ${path})
endforeach()

hyfft_test(python_exit_2_ranks
  COMMAND ${launcher} 2 ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/exit_during_collective.py
  ENVIRONMENT ${path})

hyfft_test(example_python
  COMMAND ${launcher} 2 ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/examples/poisson.py
  ENVIRONMENT ${path})
