// How a pass touches global memory: with hints under NVRTC, plainly in the host's tests.
#pragma once

#include "kernels/fft/butterfly.hpp"

namespace hyfft::fft {

#ifdef __CUDACC_RTC__

// A tile's runs may be short, but the neighbouring blocks want the rest: the L2 cache fetches 256 bytes at
// once.
HYFFT_INLINE Complex<float> load_data(const Complex<float>* place) {
  Complex<float> value;
  asm("ld.global.L2::256B.v2.f32 {%0, %1}, [%2];" : "=f"(value.re), "=f"(value.im) : "l"(place));
  return value;
}
HYFFT_INLINE Complex<double> load_data(const Complex<double>* place) {
  Complex<double> value;
  asm("ld.global.L2::256B.v2.f64 {%0, %1}, [%2];" : "=d"(value.re), "=d"(value.im) : "l"(place));
  return value;
}

// Read-only, and so free to move ahead of any store.
HYFFT_INLINE Complex<float> load_constant(const Complex<float>* place) {
  const float2 pair = __ldg(reinterpret_cast<const float2*>(place));
  return {pair.x, pair.y};
}
HYFFT_INLINE Complex<double> load_constant(const Complex<double>* place) {
  const double2 pair = __ldg(reinterpret_cast<const double2*>(place));
  return {pair.x, pair.y};
}

HYFFT_INLINE void prefetch_line(const void* place) { asm volatile("prefetch.global.L2 [%0];" ::"l"(place)); }

#else

template <class Real>
Complex<Real> load_data(const Complex<Real>* place) {
  return *place;
}
template <class Real>
Complex<Real> load_constant(const Complex<Real>* place) {
  return *place;
}
inline void prefetch_line(const void* /*place*/) {}

#endif

}  // namespace hyfft::fft
