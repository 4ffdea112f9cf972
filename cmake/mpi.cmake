# Chooses between MPI and a stand-in for one rank. Either becomes the target hyfft_mpi, which hyfft's own code links.
set(MPI_CXX_SKIP_MPICXX ON)  # only MPI's C interface, so that one binary runs under Open MPI 4 and 5
set(has_mpi OFF)
if(HYFFT_WITH_MPI OR NOT DEFINED HYFFT_WITH_MPI)
  find_package(MPI 3.1 COMPONENTS CXX)
  if(MPI_FOUND)
    set(has_mpi ON)
  elseif(HYFFT_WITH_MPI)
    message(FATAL_ERROR "HYFFT_WITH_MPI is on, but no MPI 3.1 or later was found. "
                        "Put its mpicxx on the PATH, or pass -DHYFFT_WITH_MPI=OFF.")
  else()
    message(WARNING "No MPI 3.1 or later was found, so hyfft is built without MPI: one process drives all of its GPUs. "
                    "For several ranks, put mpicxx on the PATH and pass -DHYFFT_WITH_MPI=ON.")
  endif()
endif()
option(HYFFT_WITH_MPI "Work across MPI ranks; on if MPI is found" ${has_mpi})

# Users get the hyfft/config.h that lies in `config_folder`. hyfft's own code always gets the one in include/, and so
# sees the whole interface. For that, a target must link hyfft_mpi before hyfft::hyfft.
add_library(hyfft_mpi INTERFACE)
target_include_directories(hyfft_mpi INTERFACE ${PROJECT_SOURCE_DIR}/include)
if(HYFFT_WITH_MPI)
  target_link_libraries(hyfft_mpi INTERFACE MPI::MPI_CXX)
  set(config_folder ${PROJECT_SOURCE_DIR}/include)
else()
  message(STATUS "hyfft is built without MPI, and so without the Fortran module and the shim for LAMMPS")
  target_include_directories(hyfft_mpi INTERFACE ${PROJECT_SOURCE_DIR}/no_mpi/private)
  set(config_folder ${PROJECT_SOURCE_DIR}/no_mpi/public)
endif()
