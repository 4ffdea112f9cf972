if(NOT HYFFT_WITH_CUDA)
  message(FATAL_ERROR "The plugin for OpenMM needs CUDA. Put nvcc on the PATH, or pass -DHYFFT_BUILD_OPENMM=OFF.")
endif()

# OpenMM installs no CMake package. PyPI's lies among Python's packages, and any other in OpenMM_ROOT.
find_package(Python COMPONENTS Interpreter)
find_path(HYFFT_OPENMM_PREFIX include/openmm/cuda/CudaContext.h
  HINTS ${OpenMM_ROOT} ${Python_SITEARCH}/OpenMM.libs NO_DEFAULT_PATH)
if(NOT HYFFT_OPENMM_PREFIX)
  message(FATAL_ERROR "No OpenMM with the CUDA platform's headers was found. Run `pip install 'openmm[cuda13]==8.6.1'` "
                      "with ${Python_EXECUTABLE}, or pass -DOpenMM_ROOT=FOLDER.")
endif()
set(openmm ${HYFFT_OPENMM_PREFIX})

# Only its library knows its version.
set(probe ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
file(WRITE ${probe} "#include <cstdio>\n#include <openmm/Platform.h>\n"
                    "int main() { std::printf(\"%s\", OpenMM::Platform::getOpenMMVersion().c_str()); }\n")
try_run(HYFFT_OPENMM_STATUS HYFFT_OPENMM_LINKS ${CMAKE_CURRENT_BINARY_DIR}/probe ${probe}
  CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${openmm}/include LINK_LIBRARIES ${openmm}/lib/libOpenMM.so
  COMPILE_OUTPUT_VARIABLE compiler_output RUN_OUTPUT_VARIABLE openmm_version)
if(NOT HYFFT_OPENMM_LINKS)
  message(FATAL_ERROR "A program cannot be linked with the OpenMM in ${openmm}:\n${compiler_output}")
elseif(NOT openmm_version MATCHES "^8\\.6(\\.|$)")
  message(FATAL_ERROR "The plugin is written for OpenMM 8.6, but ${openmm} has OpenMM ${openmm_version}")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${openmm}/lib/libOpenMM.so)

add_library(hyfft_openmm MODULE charges.cpp nonbonded_kernel.cpp plugin.cpp reciprocal_part.cpp reciprocal_sum.cpp)
hyfft_join_sources(hyfft_openmm)
target_include_directories(hyfft_openmm PRIVATE ../..)
target_include_directories(hyfft_openmm SYSTEM PRIVATE ${openmm}/include ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(hyfft_openmm PRIVATE HYFFT_OPENMM_VERSION="${openmm_version}")
target_link_libraries(hyfft_openmm PRIVATE
  hyfft_mpi hyfft::hyfft ${openmm}/lib/libOpenMM.so ${openmm}/lib/plugins/libOpenMMCUDA.so)
# It must load in an OpenMM that lacks some of its functions, to refuse that one by name.
target_link_options(hyfft_openmm PRIVATE LINKER:-z,lazy,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# hyfft.openmm looks for it in the Python package.
if(HYFFT_BUILD_PYTHON)
  add_custom_command(TARGET hyfft_openmm POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
    $<TARGET_FILE:hyfft_openmm> ${PROJECT_BINARY_DIR}/python/hyfft/$<TARGET_FILE_NAME:hyfft_openmm>)
endif()
if(SKBUILD)
  set_target_properties(hyfft_openmm PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS hyfft_openmm LIBRARY DESTINATION hyfft COMPONENT python)
endif()
