set(MPI_CXX_SKIP_MPICXX ON)  # only MPI's C interface, so that one binary runs under Open MPI 4 and 5
find_package(MPI 3.1 REQUIRED COMPONENTS CXX)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.1)

if(HYFFT_WITH_FFTW)
  pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3>=3.3.9 fftw3f>=3.3.9)
  foreach(library fftw3_omp fftw3f_omp)
    find_library(HYFFT_${library} ${library} HINTS ${fftw_LIBRARY_DIRS} REQUIRED)
    target_link_libraries(PkgConfig::fftw INTERFACE ${HYFFT_${library}})
  endforeach()
endif()

if(HYFFT_WITH_FORTRAN)
  enable_language(Fortran)
  find_package(MPI 3.1 REQUIRED COMPONENTS Fortran)
  if(NOT MPI_Fortran_HAVE_F08_MODULE)
    message(FATAL_ERROR "${CMAKE_Fortran_COMPILER} cannot use this MPI's mpi_f08. "
                        "Set FC to the compiler that built the MPI, or pass -DHYFFT_WITH_FORTRAN=OFF.")
  endif()
endif()

if(HYFFT_WITH_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90)  # newer GPUs compile the PTX of 90
  endif()
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  enable_language(CUDA)
  find_package(CUDAToolkit 12.0 REQUIRED)
endif()
