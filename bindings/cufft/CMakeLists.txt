function(hyfft_cufft_library name kind)
  add_library(${name} ${kind} ${ARGN})
  set_target_properties(${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_include_directories(${name} PRIVATE ../.. ../../include)
  target_include_directories(${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  hyfft_join_sources(${name})
endfunction()

hyfft_cufft_library(hyfft_cufft_objects OBJECT local_plan.cpp messages.cpp plan_table.cpp transform.cpp)
target_link_libraries(hyfft_cufft_objects PUBLIC hyfft_mpi hyfft::hyfft CUDA::cudart fmt::fmt)

# The preloaded library needs only libc. It opens this module, which lies beside it, at the first call of cuFFT.
add_library(hyfft_cufft_plans MODULE)
target_link_libraries(hyfft_cufft_plans PRIVATE hyfft_cufft_objects)
target_link_options(hyfft_cufft_plans PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
# The program may have another MPI. hyfft does not call it, but the library of Open MPI's C++ bindings would, once loaded.
foreach(target hyfft hyfft_cufft_plans)
  target_link_options(${target} PRIVATE LINKER:--as-needed)
endforeach()

hyfft_cufft_library(hyfft_cufft SHARED preload.cpp)
add_dependencies(hyfft_cufft hyfft_cufft_plans)
target_compile_definitions(hyfft_cufft PRIVATE HYFFT_PLANS_MODULE="$<TARGET_FILE_NAME:hyfft_cufft_plans>")
target_compile_options(hyfft_cufft PRIVATE -fno-exceptions -O2)  # -O2 makes the tail call in dlsym
target_link_libraries(hyfft_cufft PRIVATE ${CMAKE_DL_LIBS})
target_link_options(hyfft_cufft PRIVATE LINKER:--as-needed,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/preload.map)
foreach(major 11 12)  # those of CUDA 12 and 13
  hyfft_cufft_library(hyfft_cufft_${major} OBJECT entry_points.cpp)
  target_compile_definitions(hyfft_cufft_${major} PRIVATE
    HYFFT_CUFFT_MAJOR=${major} HYFFT_SYMBOL_VERSION="@libcufft.so.${major}")
  target_compile_options(hyfft_cufft_${major} PRIVATE -fno-exceptions)
  target_link_libraries(hyfft_cufft PRIVATE hyfft_cufft_${major})
endforeach()

# Earlier toolkits declare another cufftXtSetDistribution.
if(HYFFT_WITH_MPI AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.2)
  hyfft_cufft_library(hyfft_cufftmp SHARED distributed_plan.cpp entry_points.cpp mp_entry_points.cpp passed_on.cpp)
  math(EXPR major "${CUDAToolkit_VERSION_MAJOR} - 1")
  target_compile_definitions(hyfft_cufftmp PRIVATE HYFFT_CUFFT_MAJOR=${major} HYFFT_SYMBOL_VERSION="@@hyfft_cufftmp")
  target_link_libraries(hyfft_cufftmp PRIVATE hyfft_cufft_objects ${CMAKE_DL_LIBS})
  target_link_options(hyfft_cufftmp PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cufftmp.map)
  set_target_properties(hyfft_cufftmp PROPERTIES
    OUTPUT_NAME cufftMp SOVERSION ${PROJECT_VERSION_MAJOR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/cufftmp/lib)
  configure_file(cufftMp.h ${PROJECT_BINARY_DIR}/cufftmp/include/cufftmp/cufftMp.h COPYONLY)
endif()
