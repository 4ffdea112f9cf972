cmake_minimum_required(VERSION 3.22)
file(STRINGS include/hyfft/version.h version REGEX "^#define")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/hyfft/version.h)
project(hyfft VERSION ${version} DESCRIPTION "FFTs of grids distributed over many GPUs" LANGUAGES CXX)

include(cmake/mpi.cmake)
include(cmake/options.cmake)
include(cmake/dependencies.cmake)
include(cmake/flags.cmake)

# The tests link the objects, to reach the library's internals. Everyone else links the shared library.
add_library(hyfft_objects OBJECT)
set_target_properties(hyfft_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  CUDA_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(hyfft_objects PUBLIC . include)
target_compile_definitions(hyfft_objects PRIVATE HYFFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(hyfft_objects
  PUBLIC hyfft_mpi OpenMP::OpenMP_CXX fmt::fmt
  PRIVATE PkgConfig::hwloc nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
hyfft_join_sources(hyfft_objects)
add_subdirectory(base)
add_subdirectory(kernels)
add_subdirectory(comm)
add_subdirectory(framework)

add_library(hyfft SHARED)
add_library(hyfft::hyfft ALIAS hyfft)
set_target_properties(hyfft PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
# These serve the build tree. Once installed, what users need depends on their languages: see hyfft-config.cmake.in.
target_include_directories(hyfft INTERFACE
  $<BUILD_INTERFACE:${config_folder}> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(hyfft INTERFACE $<BUILD_INTERFACE:cxx_std_17>)
target_link_libraries(hyfft PRIVATE hyfft_objects)
if(HYFFT_WITH_MPI)
  target_link_libraries(hyfft PUBLIC $<BUILD_INTERFACE:MPI::MPI_CXX>)
endif()
target_link_options(hyfft PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_link_options(hyfft PRIVATE LINKER:-z,nodelete)  # its threads and its hooks in FFTW outlive dlclose
if(HYFFT_SANITIZE)
  target_compile_options(hyfft_objects PRIVATE -O1)  # unoptimised, it would be too slow to test
  target_link_options(hyfft INTERFACE -fsanitize=${HYFFT_SANITIZE})
endif()

if(HYFFT_WITH_FORTRAN)
  add_subdirectory(bindings/fortran)
endif()
if(HYFFT_BUILD_APPS)
  add_subdirectory(apps)
endif()
if(HYFFT_BUILD_APPS AND HYFFT_WITH_MPI)
  add_subdirectory(bindings/lammps)
endif()
if(HYFFT_BUILD_APPS AND HYFFT_WITH_CUDA AND NOT HYFFT_SANITIZE)  # a preload would come before the sanitizer's library
  add_subdirectory(bindings/cufft)
endif()
if(HYFFT_BUILD_PYTHON)
  add_subdirectory(bindings/python)
endif()
if(HYFFT_BUILD_OPENMM)
  add_subdirectory(bindings/openmm)
endif()
if(HYFFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(HYFFT_INSTALL)
  include(cmake/install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/archives.cmake)
  endif()
endif()
