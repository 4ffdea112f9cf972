add_library(hyfft_lammps SHARED conventions.cpp host_transform.cpp shim.cpp)
set_target_properties(hyfft_lammps PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(hyfft_lammps PUBLIC ../..)
target_link_options(hyfft_lammps PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(hyfft_lammps PRIVATE hyfft::hyfft ${CMAKE_DL_LIBS} PUBLIC MPI::MPI_CXX)
