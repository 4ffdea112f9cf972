// What differs between builds of LAMMPS. The functions that the shim replaces have C linkage, so neither
// their names nor their arguments tell.
#pragma once

namespace hyfft::lammps {

enum class Precision { f32, f64 };

struct Conventions {
  Precision precision = Precision::f64;  ///< f32 under FFT_SINGLE
  int forward_flag = 1;                  ///< the `flag` that asks for exp(-i...); older releases have -1
};

/// `caller` is an address in the code that has called the shim. Throws if there is no way to tell.
Conventions conventions_of_caller(const void* caller);

}  // namespace hyfft::lammps
