# Fails if a folder includes one that it may not. Usage: cmake -DROOT=<source tree> -P check_includes.cmake
cmake_minimum_required(VERSION 3.22)

# Within each list, a folder may include itself and those before it. All may include the public headers.
set(library
  base
  kernels/math
  kernels/device
  kernels/elementwise
  kernels/pme
  kernels/ptx
  kernels/fft/device
  kernels/fft/plan
  kernels/compose
  kernels/host
  kernels/cuda
  kernels
  comm/bootstrap
  comm/topology
  comm/transport
  framework/planner
  framework/model
  framework/trace
  framework/engine
  framework/setup
  framework/tuning
  framework/api
  framework/c)
set(program
  base
  apps/common
  apps/bench/baselines
  apps/bench/reference
  apps/bench/cases
  apps/bench
  apps/check
  apps/tune
  apps/info
  apps/transform
  apps/pme
  apps/flow
  apps)
set(python framework/c bindings/python)
set(lammps bindings/lammps)
set(openmm bindings/openmm)
set(cufft bindings/cufft)
set(public include/hyfft)

set(faults "")
foreach(top apps base bindings comm framework include kernels)
  list(APPEND patterns ${ROOT}/${top}/*.h ${ROOT}/${top}/*.[ch]pp ${ROOT}/${top}/*.cu ${ROOT}/${top}/*.cuh)
endforeach()
file(GLOB_RECURSE files RELATIVE ${ROOT} ${patterns})
if(NOT files)
  message(FATAL_ERROR "There are no sources under '${ROOT}'")
endif()

foreach(file IN LISTS files)
  cmake_path(GET file PARENT_PATH folder)
  set(allowed "")
  foreach(order library program python openmm lammps cufft public)
    list(FIND ${order} ${folder} place)
    if(place GREATER_EQUAL 0)
      list(SUBLIST ${order} 0 ${place} allowed)
      list(APPEND allowed ${folder})
      break()
    endif()
  endforeach()
  if(NOT allowed)
    string(APPEND faults "  ${file} lies in a folder that has no place in the order\n")
    continue()
  endif()

  file(STRINGS ${ROOT}/${file} lines REGEX "^ *# *include")
  foreach(line IN LISTS lines)
    if(line MATCHES "[\"<](((\\.\\.|apps|base|bindings|comm|framework|kernels|tests)(/[^\">]*)?)/[^/\">]+)[\">]")
      if(NOT CMAKE_MATCH_2 IN_LIST allowed)
        string(APPEND faults "  ${file} may not include ${CMAKE_MATCH_1}\n")
      endif()
    endif()
  endforeach()
endforeach()

if(faults)
  message(FATAL_ERROR "The order of the folders, in ${CMAKE_CURRENT_LIST_FILE}, is broken:\n${faults}")
endif()
