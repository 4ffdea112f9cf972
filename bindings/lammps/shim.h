// The four functions through which LAMMPS does its 3-D transforms. Preloaded, these replace its own.
#pragma once

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fft_plan_3d;

#pragma GCC visibility push(default)

/// Collective. Axis i is the fastest in memory, then j, then k. Bounds are inclusive, and a box with hi < lo
/// is empty. With `permute` 1 the output is stored with j fastest, then k, then i; with 2, k, then i, then j.
/// `scaled` divides the backward transform by the number of points. `nbuf` gets the size of both boxes, in
/// complex numbers. How the ranks exchange is hyfft's choice, whatever `usecollective` says.
struct fft_plan_3d* fft_3d_create_plan(MPI_Comm communicator, int nfast, int nmid, int nslow,  //
                                       int in_ilo, int in_ihi, int in_jlo, int in_jhi, int in_klo, int in_khi,
                                       int out_ilo, int out_ihi, int out_jlo, int out_jhi, int out_klo,
                                       int out_khi, int scaled, int permute, int* nbuf, int usecollective);
void fft_3d_destroy_plan(struct fft_plan_3d* plan);

/// Collective. Forward, exp(-i...), if `flag` is 1, else backward: both from the input's box to the output's.
/// The arrays are in host memory, and may be one and the same. They hold complex floats for a LAMMPS that was
/// built with FFT_SINGLE, and else complex doubles. For a LAMMPS whose own functions have the opposite
/// signs, so have these.
void fft_3d(void* in, void* out, int flag, struct fft_plan_3d* plan);

/// The arithmetic of a transform with no exchange, which LAMMPS times. For each axis, fastest first, it
/// transforms as many whole lines of that length as `nsize` numbers hold. It never scales.
void fft_1d_only(void* data, int nsize, int flag, struct fft_plan_3d* plan);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
