# Tests that fork, set limits, watch a process's threads or depend on how it is linked.
add_library(hyfft_process_support OBJECT support.cpp)
target_include_directories(hyfft_process_support PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(hyfft_process_support PUBLIC GTest::gtest MPI::MPI_CXX OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_compile_options(hyfft_process_support PUBLIC $<$<CONFIG:Release>:-O1>)

add_library(hyfft_mock_driver MODULE mock_driver.cpp)
set_target_properties(hyfft_mock_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_options(hyfft_mock_driver PRIVATE LINKER:-soname,libcuda.so.1)

add_executable(hyfft_process_test fork_test.cpp memory_test.cpp threads_test.cpp)
target_link_libraries(hyfft_process_test PRIVATE hyfft_objects hyfft_process_support GTest::gtest_main)
hyfft_join_sources(hyfft_process_test)
if(HYFFT_WITH_CUDA)
  add_dependencies(hyfft_process_test hyfft_mock_driver)
  target_compile_definitions(hyfft_process_test PRIVATE HYFFT_MOCK_DRIVER="$<TARGET_FILE:hyfft_mock_driver>")
endif()
set(filter -Gpu*)
if(HYFFT_SANITIZE)  # a sanitizer takes address space of its own, and its locks do not all survive a fork
  set(filter -Gpu*:Memory.*:*AnotherThread*)
endif()
hyfft_test(host_process COMMAND $<TARGET_FILE:hyfft_process_test> --gtest_filter=${filter}
  ENVIRONMENT LSAN_OPTIONS=print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp)
hyfft_test(gpu_process COMMAND $<TARGET_FILE:hyfft_process_test> --gtest_filter=Gpu*)

add_executable(hyfft_ranks_test ranks_test.cpp)
target_link_libraries(hyfft_ranks_test PRIVATE hyfft::hyfft hyfft_process_support nlohmann_json::nlohmann_json)
hyfft_test(process_2_ranks COMMAND ${launcher} 2 $<TARGET_FILE:hyfft_ranks_test>)

# FFTW has two threading libraries. The first that the program links serves hyfft too.
if(HYFFT_WITH_FFTW)
  add_library(hyfft_fftw_test OBJECT fftw_test.cpp)
  target_include_directories(hyfft_fftw_test PRIVATE ${fftw_INCLUDE_DIRS})
  target_link_libraries(hyfft_fftw_test PRIVATE hyfft_process_support)
  foreach(kind omp threads)
    find_library(HYFFT_fftw3_${kind} fftw3_${kind} HINTS ${fftw_LIBRARY_DIRS})
    find_library(HYFFT_fftw3f_${kind} fftw3f_${kind} HINTS ${fftw_LIBRARY_DIRS})
    if(HYFFT_fftw3_${kind} AND HYFFT_fftw3f_${kind})
      add_executable(hyfft_fftw_${kind}_test)
      target_link_libraries(hyfft_fftw_${kind}_test PRIVATE hyfft_fftw_test hyfft_process_support
        ${HYFFT_fftw3_${kind}} ${HYFFT_fftw3f_${kind}} ${fftw_LINK_LIBRARIES} hyfft::hyfft GTest::gtest_main)
      hyfft_test(fftw_${kind} COMMAND $<TARGET_FILE:hyfft_fftw_${kind}_test>)
    endif()
  endforeach()
endif()
