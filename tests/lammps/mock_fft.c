// Mocks of the functions of LAMMPS that the shim replaces. They compute only what the shim asks of them to
// learn the sign convention: mode 1 of a line of four points.
#include <stdlib.h>

#pragma GCC visibility push(default)
int lammps_version(void) { return 0; }

void* fft_3d_create_plan(void) { return malloc(1); }
void fft_3d_destroy_plan(void* plan) { free(plan); }
void fft_1d_only(void) { abort(); }

void fft_3d(const FFT_SCALAR* in, FFT_SCALAR* out, int flag) {
  const FFT_SCALAR sign = (FFT_SCALAR)(-flag * FORWARD_FLAG);
  const FFT_SCALAR real = in[0] - in[4] - sign * (in[3] - in[7]);
  const FFT_SCALAR imaginary = in[1] - in[5] + sign * (in[2] - in[6]);
  out[2] = real;
  out[3] = imaginary;
}
#pragma GCC visibility pop
