# They need the Python package, and OpenMM in the Python that it was built for.
find_package(Python REQUIRED COMPONENTS Interpreter)

add_library(hyfft_openmm_other_version MODULE other_version.cpp)
target_include_directories(hyfft_openmm_other_version SYSTEM PRIVATE ${HYFFT_OPENMM_PREFIX}/include)

set(variables PYTHONPATH=${PROJECT_BINARY_DIR}/python TEST_OTHER_VERSION=$<TARGET_FILE:hyfft_openmm_other_version>)
set(test_plugin ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_plugin.py)
hyfft_test(openmm_host COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_pme.py ENVIRONMENT ${variables})
hyfft_test(openmm_gpu COMMAND ${test_plugin} ENVIRONMENT ${variables})

if(TARGET hyfft_virtual_gpus)
  add_library(hyfft_openmm_driver MODULE driver.cpp)
  target_include_directories(hyfft_openmm_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  # OpenMM makes a CUDA context of its own, so the plugin must open no GPU's primary one.
  hyfft_virtual_test(openmm 1
    COMMAND env "LD_PRELOAD=$<TARGET_FILE:hyfft_openmm_driver> libcuda.so.1" ${test_plugin}
    ENVIRONMENT ${variables} TEST_DEVICE=virtual VIRTUAL_MOST_OPEN=0)
endif()
