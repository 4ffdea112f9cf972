// Real-to-complex and complex-to-real butterflies, between N reals and the frequencies 0 to N / 2 of their
// spectrum. Hermitian symmetry saves about half the work.
#pragma once

#include "kernels/fft/device/butterfly.hpp"

namespace hyfft::fft {

template <int N, class Real>
HYFFT_INLINE void prime_to_half(Complex<Real> (&values)[N]) {
  constexpr int half = N / 2;
  const Real first = values[0].re;
  Complex<Real> pairs[half];  // the sum of points j and N - j, and their difference
  HYFFT_UNROLL
  for (int j = 1; j <= half; ++j) {
    pairs[j - 1] = {values[j].re + values[N - j].re, values[j].re - values[N - j].re};
    values[0] = {values[0].re + pairs[j - 1].re, 0};
  }
  HYFFT_UNROLL
  for (int k = 1; k <= half; ++k) {
    values[k] = {first + pairs[0].re * roots<Real, N>.at[k].re, pairs[0].im * roots<Real, N>.at[k].im};
    HYFFT_UNROLL
    for (int j = 2; j <= half; ++j) {
      values[k].re += pairs[j - 1].re * roots<Real, N>.at[j * k % N].re;
      values[k].im += pairs[j - 1].im * roots<Real, N>.at[j * k % N].im;
    }
  }
}

template <int N, class Real>
HYFFT_INLINE void prime_from_half(Complex<Real> (&values)[N]) {
  constexpr int half = N / 2;
  const Real first = values[0].re;
  Complex<Real> modes[half];
  HYFFT_UNROLL
  for (int k = 1; k <= half; ++k) {
    modes[k - 1] = values[k];
    values[0].re += 2 * values[k].re;
  }
  HYFFT_UNROLL
  for (int j = 1; j <= half; ++j) {
    Real even = first + modes[0].re * (2 * roots<Real, N>.at[j].re);
    Real odd = modes[0].im * (2 * roots<Real, N>.at[j].im);
    HYFFT_UNROLL
    for (int k = 2; k <= half; ++k) {
      even += modes[k - 1].re * (2 * roots<Real, N>.at[j * k % N].re);
      odd += modes[k - 1].im * (2 * roots<Real, N>.at[j * k % N].im);
    }
    values[j].re = even - odd;
    values[N - j].re = even + odd;
  }
}

/// Transforms the real parts of all N values, and leaves frequencies 0 to N / 2 in the first N / 2 + 1.
template <class Real, int N>
HYFFT_INLINE void butterfly_to_half(Complex<Real> (&values)[N]) {
  constexpr int outer = first_factor(N);
  constexpr int inner = N / outer;
  if constexpr (N == 2) {
    const Real first = values[0].re;
    values[0] = {first + values[1].re, 0};
    values[1] = {first - values[1].re, 0};
  } else if constexpr (inner == 1) {
    prime_to_half(values);
  } else {
    Complex<Real> rows[outer / 2 + 1][inner];
    HYFFT_UNROLL
    for (int j = 0; j < inner; ++j) {
      Complex<Real> column[outer];
      HYFFT_UNROLL
      for (int i = 0; i < outer; ++i) column[i] = values[i * inner + j];
      butterfly_to_half(column);
      HYFFT_UNROLL
      for (int k = 0; k <= outer / 2; ++k) rows[k][j] = rotate<N>(column[k], j * k);
    }
    butterfly_to_half(rows[0]);
    HYFFT_UNROLL
    for (int k = 1; k <= outer / 2; ++k) butterfly(rows[k]);
    HYFFT_UNROLL
    for (int k = 0; k <= N / 2; ++k) {
      values[k] = 2 * (k % outer) <= outer ? rows[k % outer][k / outer]
                                           : conjugate(rows[(N - k) % outer][(N - k) / outer]);
    }
  }
}

/// The same steps in reverse: the forward transform of the first N / 2 + 1 values and their mirror image,
/// into the real parts of all.
template <class Real, int N>
HYFFT_INLINE void butterfly_from_half(Complex<Real> (&values)[N]) {
  constexpr int outer = first_factor(N);
  constexpr int inner = N / outer;
  if constexpr (N == 2) {
    butterfly_to_half(values);
  } else if constexpr (inner == 1) {
    prime_from_half(values);
  } else {
    Complex<Real> rows[outer / 2 + 1][inner];
    HYFFT_UNROLL
    for (int k = 0; k < N; ++k) {
      if (2 * (k % outer) <= outer)
        rows[k % outer][k / outer] = 2 * k <= N ? values[k] : conjugate(values[N - k]);
    }
    butterfly_from_half(rows[0]);
    HYFFT_UNROLL
    for (int k = 1; k <= outer / 2; ++k) butterfly(rows[k]);
    HYFFT_UNROLL
    for (int j = 0; j < inner; ++j) {
      Complex<Real> column[outer] = {};
      HYFFT_UNROLL
      for (int k = 0; k <= outer / 2; ++k) column[k] = rotate<N>(rows[k][j], j * k);
      butterfly_from_half(column);
      HYFFT_UNROLL
      for (int i = 0; i < outer; ++i) values[i * inner + j] = column[i];
    }
  }
}

}  // namespace hyfft::fft
