// Loads and stores of global memory: PTX with cache hints under NVRTC, and plain C++ in the host's tests.
#pragma once

#include "kernels/fft/device/butterfly.hpp"

namespace hyfft::fft {

#ifdef __CUDACC_RTC__

// A tile's contiguous runs may be short, but the neighbouring blocks want the rest, so loads ask the L2 cache
// to fetch 256 bytes at once. GPUs before Ampere have no such hint.
#if __CUDA_ARCH__ >= 800
#define HYFFT_L2_PREFETCH ".L2::256B"
#else
#define HYFFT_L2_PREFETCH ""
#endif

// The accesses are volatile so that they stay on their side of a wait for other blocks or kernels.
#define HYFFT_ACCESSES(name, hint, Real, type, kind)                                                       \
  HYFFT_INLINE Real load_##name(const Real* place) {                                                       \
    Real value;                                                                                            \
    asm volatile("ld.global" hint HYFFT_L2_PREFETCH "." type " %0, [%1];" : "=" kind(value) : "l"(place)); \
    return value;                                                                                          \
  }                                                                                                        \
  HYFFT_INLINE Complex<Real> load_##name(const Complex<Real>* place) {                                     \
    Real re, im;                                                                                           \
    asm volatile("ld.global" hint HYFFT_L2_PREFETCH ".v2." type " {%0, %1}, [%2];"                         \
                 : "=" kind(re), "=" kind(im)                                                              \
                 : "l"(place));                                                                            \
    return {re, im};                                                                                       \
  }                                                                                                        \
  HYFFT_INLINE void store_##name(Real* place, Real value) {                                                \
    asm volatile("st.global" hint "." type " [%0], %1;" ::"l"(place), kind(value));                        \
  }                                                                                                        \
  HYFFT_INLINE void store_##name(Complex<Real>* place, Complex<Real> value) {                              \
    asm volatile("st.global" hint ".v2." type " [%0], {%1, %2};" ::"l"(place), kind(value.re),             \
                 kind(value.im));                                                                          \
  }
HYFFT_ACCESSES(data, "", float, "f32", "f")
HYFFT_ACCESSES(data, "", double, "f64", "d")
HYFFT_ACCESSES(data, "", unsigned, "u32", "r")
HYFFT_ACCESSES(data, "", unsigned long long, "u64", "l")
HYFFT_ACCESSES(streamed, ".cs", float, "f32", "f")
HYFFT_ACCESSES(streamed, ".cs", double, "f64", "d")
HYFFT_ACCESSES(streamed, ".cs", unsigned, "u32", "r")
HYFFT_ACCESSES(streamed, ".cs", unsigned long long, "u64", "l")

// Read-only, and so free to move ahead of any store.
HYFFT_INLINE Complex<float> load_constant(const Complex<float>* place) {
  const float2 pair = __ldg(reinterpret_cast<const float2*>(place));
  return {pair.x, pair.y};
}
HYFFT_INLINE Complex<double> load_constant(const Complex<double>* place) {
  const double2 pair = __ldg(reinterpret_cast<const double2*>(place));
  return {pair.x, pair.y};
}
HYFFT_INLINE unsigned char load_constant(const unsigned char* place) { return __ldg(place); }

HYFFT_INLINE void prefetch_line(const void* place) { asm volatile("prefetch.global.L2 [%0];" ::"l"(place)); }

// Returns `place + count * stride`. Only when written in PTX does that become a single instruction.
HYFFT_INLINE char* advance(char* place, unsigned count, unsigned stride) {
  asm("{ .reg .u64 bytes; mul.wide.u32 bytes, %1, %2; add.s64 %0, %0, bytes; }"
      : "+l"(place)
      : "r"(stride), "r"(count));
  return place;
}

template <class T>
HYFFT_INLINE const T* hidden_from_optimiser(const T* place) {
  asm volatile("" : "+l"(place));
  return place;
}

#else

/// If a test sets it, it hears of every load and store of data.
inline void (*observe_access)(const void* place, int bytes) = nullptr;

template <class T>
T load_data(const T* place) {
  if (observe_access != nullptr) observe_access(place, sizeof(T));
  return *place;
}
template <class T>
T load_streamed(const T* place) {
  return load_data(place);
}
template <class T>
T load_constant(const T* place) {
  return *place;
}
template <class T>
void store_data(T* place, T value) {
  if (observe_access != nullptr) observe_access(place, sizeof(T));
  *place = value;
}
template <class T>
void store_streamed(T* place, T value) {
  store_data(place, value);
}
template <class T>
const T* hidden_from_optimiser(const T* place) {
  return place;
}
inline void prefetch_line(const void* /*place*/) {}
inline char* advance(char* place, unsigned count, unsigned stride) {
  return place + static_cast<unsigned long long>(count) * stride;
}

#endif

}  // namespace hyfft::fft
