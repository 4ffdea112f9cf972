# What `cmake --install` lays out. Its files find each other by relative paths, so the prefix can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hyfft)
set(module_folder ${CMAKE_INSTALL_INCLUDEDIR}/hyfft/fortran)

# Installs a binary so that it finds libhyfft relative to its own folder, and CUDA and MPI where the build found them.
function(hyfft_install_binary target folder)
  file(RELATIVE_PATH to_libraries ${folder} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${to_libraries})
  set_property(TARGET ${target} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} ${ARGN})
endfunction()

function(hyfft_install_pkg_config name)
  foreach(folder LIBDIR INCLUDEDIR)
    file(RELATIVE_PATH to_${folder} ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_${folder}})
  endforeach()
  configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

hyfft_install_binary(hyfft ${CMAKE_INSTALL_FULL_LIBDIR} EXPORT hyfft INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
hyfft_install_pkg_config(hyfft)
install(DIRECTORY include/hyfft TYPE INCLUDE PATTERN config.h EXCLUDE)
# A copy has a date of its own. By the dates of the sources, installing would take one version for the other.
configure_file(${config_folder}/hyfft/config.h config.h COPYONLY)
install(FILES ${PROJECT_BINARY_DIR}/config.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/hyfft)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/hyfft)

install(EXPORT hyfft NAMESPACE hyfft:: FILE hyfft-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(hyfft-config-version.cmake COMPATIBILITY SameMajorVersion)
configure_file(cmake/hyfft-config.cmake.in hyfft-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/hyfft-config.cmake ${PROJECT_BINARY_DIR}/hyfft-config-version.cmake
  DESTINATION ${package_folder})

if(HYFFT_WITH_FORTRAN)
  install(TARGETS hyfft_fortran EXPORT hyfft INCLUDES DESTINATION ${module_folder})
  install(DIRECTORY $<TARGET_PROPERTY:hyfft_fortran,Fortran_MODULE_DIRECTORY>/ DESTINATION ${module_folder})
  hyfft_install_pkg_config(hyfft-fortran)
endif()

if(HYFFT_BUILD_APPS)
  hyfft_install_binary(hyfft_program ${CMAKE_INSTALL_FULL_BINDIR})
endif()
if(HYFFT_BUILD_OPENMM)  # OpenMM loads every file of a plugins' folder
  set(plugins ${CMAKE_INSTALL_LIBDIR}/hyfft/openmm)
  hyfft_install_binary(hyfft_openmm ${CMAKE_INSTALL_FULL_LIBDIR}/hyfft/openmm LIBRARY DESTINATION ${plugins})
endif()
if(TARGET hyfft_lammps)
  hyfft_install_binary(hyfft_lammps ${CMAKE_INSTALL_FULL_LIBDIR})
endif()
if(TARGET hyfft_cufft)
  install(TARGETS hyfft_cufft)
  hyfft_install_binary(hyfft_cufft_plans ${CMAKE_INSTALL_FULL_LIBDIR} DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
if(TARGET hyfft_cufftmp)  # apart, so that it hides NVIDIA's from no one
  set(cufftmp_folder ${CMAKE_INSTALL_LIBDIR}/hyfft/cufftmp)
  hyfft_install_binary(hyfft_cufftmp ${CMAKE_INSTALL_FULL_LIBDIR}/hyfft/cufftmp/lib DESTINATION ${cufftmp_folder}/lib)
  install(FILES bindings/cufft/cufftMp.h DESTINATION ${cufftmp_folder}/include/cufftmp)
endif()
