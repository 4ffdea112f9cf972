# Static, so that a program keeps the derived types that it was compiled with, and relies only on C's binary form.
add_library(hyfft_fortran STATIC
  arrays.f90
  atoms.f90
  c.f90
  context.f90
  field.f90
  halo.f90
  hyfft.f90
  layout.f90
  operation.f90
  options.f90
  plan.f90
  pme.f90
  reshape.f90
  status.f90)
add_library(hyfft::fortran ALIAS hyfft_fortran)
set_target_properties(hyfft_fortran PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
  EXPORT_NAME fortran
  Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/modules
  POSITION_INDEPENDENT_CODE ON)
target_include_directories(hyfft_fortran INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/modules>)
target_link_libraries(hyfft_fortran PUBLIC hyfft $<BUILD_INTERFACE:MPI::MPI_Fortran>)

# A parent project gets the module with hyfft::hyfft, as one that finds the package does.
if(NOT PROJECT_IS_TOP_LEVEL)
  target_link_libraries(hyfft INTERFACE $<BUILD_INTERFACE:hyfft_fortran>)
endif()
