# What CPack makes of the installed files: a tarball and a .deb.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME hyfft-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The hyfft authors")
set(CPACK_PACKAGE_DESCRIPTION "A library for 3-D FFTs, convolutions and PME solves over MPI ranks and their GPUs,
with its headers and the hyfft program.")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
if(HYFFT_WITH_MPI)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mpi-default-bin, mpi-default-dev")
endif()
include(CPack)
