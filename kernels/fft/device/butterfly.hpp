// Butterflies: short forward DFTs in registers, by Cooley-Tukey recursion down to radix 2 and odd primes.
// NVRTC and the host's tests both compile them.
#pragma once

#ifdef __CUDACC_RTC__
#define HYFFT_INLINE __forceinline__
#define HYFFT_UNROLL _Pragma("unroll")
#else
#define HYFFT_INLINE inline
#define HYFFT_UNROLL
#endif

namespace hyfft::fft {

template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real re;
  Real im;

  friend HYFFT_INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend HYFFT_INLINE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend HYFFT_INLINE Complex operator*(Complex a, Real b) { return {a.re * b, a.im * b}; }
  friend HYFFT_INLINE Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend HYFFT_INLINE Complex conjugate(Complex a) { return {a.re, -a.im}; }
  friend HYFFT_INLINE Complex times_i(Complex a) { return {-a.im, a.re}; }
};

/// exp(-2 pi i k / N) for each k, worked out by the compiler.
template <class Real, int N>
struct Roots {
  Complex<Real> at[N] = {};

  constexpr Roots() {
    for (int k = 0; k < N; ++k) {
      // Rotations by right angles are exact, and leave an angle at which Taylor's series is good to the last
      // bit.
      const int quarters = (8 * k + N) / (2 * N);
      const double angle = 1.5707963267948966 * (4 * k - quarters * N) / N;
      double cosine = 1;
      double sine = 1;
      for (int n = 20; n > 0; n -= 2) {
        cosine = 1 - cosine * angle * angle / (n * (n - 1));
        sine = 1 - sine * angle * angle / (n * (n + 1));
      }
      at[k] = {static_cast<Real>(cosine), static_cast<Real>(-sine * angle)};
      for (int turn = 0; turn < quarters; ++turn) at[k] = {at[k].im, -at[k].re};
    }
  }
};

template <class Real, int N>
constexpr Roots<Real, N> roots;

/// Multiplies by exp(-2 pi i k / N). Once loops are unrolled `k` is a constant, and the tests here cost
/// nothing.
template <int N, class Real>
HYFFT_INLINE Complex<Real> rotate(Complex<Real> value, int k) {
  if (k == 0) return value;
  if (4 * k == N) return {value.im, -value.re};
  if (2 * k == N) return {-value.re, -value.im};
  if (4 * k == 3 * N) return times_i(value);
  return value * roots<Real, N>.at[k];
}

constexpr int first_factor(int n) {
  if (n > 4 && n % 4 == 0) return 4;
  int factor = 2;
  while (n % factor != 0) ++factor;
  return factor;
}

// Points j and N - j share their cosines and sines, and so do frequencies k and N - k.
template <class Real, int N>
HYFFT_INLINE void odd_butterfly(Complex<Real> (&values)[N]) {
  constexpr int half = N / 2;
  const Complex<Real> first = values[0];
  Complex<Real> sums[half];
  Complex<Real> differences[half];
  HYFFT_UNROLL
  for (int j = 1; j <= half; ++j) {
    sums[j - 1] = values[j] + values[N - j];
    differences[j - 1] = values[j] - values[N - j];
    values[0] = values[0] + sums[j - 1];
  }
  HYFFT_UNROLL
  for (int k = 1; k <= half; ++k) {
    Complex<Real> even = first + sums[0] * roots<Real, N>.at[k].re;
    Complex<Real> odd = differences[0] * roots<Real, N>.at[k].im;
    HYFFT_UNROLL
    for (int j = 2; j <= half; ++j) {
      even = even + sums[j - 1] * roots<Real, N>.at[j * k % N].re;
      odd = odd + differences[j - 1] * roots<Real, N>.at[j * k % N].im;
    }
    values[k] = even + times_i(odd);
    values[N - k] = even - times_i(odd);
  }
}

/// A DFT of length N in place, with input and output in natural order.
template <class Real, int N>
HYFFT_INLINE void butterfly(Complex<Real> (&values)[N]) {
  constexpr int outer = first_factor(N);
  constexpr int inner = N / outer;
  if constexpr (N == 2) {
    const Complex<Real> first = values[0];
    values[0] = first + values[1];
    values[1] = first - values[1];
  } else if constexpr (inner == 1) {
    odd_butterfly(values);
  } else {
    Complex<Real> rows[outer][inner];
    HYFFT_UNROLL
    for (int j = 0; j < inner; ++j) {
      Complex<Real> column[outer];
      HYFFT_UNROLL
      for (int i = 0; i < outer; ++i) column[i] = values[i * inner + j];
      butterfly(column);
      HYFFT_UNROLL
      for (int k = 0; k < outer; ++k) rows[k][j] = rotate<N>(column[k], j * k);
    }
    HYFFT_UNROLL
    for (int k = 0; k < outer; ++k) {
      butterfly(rows[k]);
      HYFFT_UNROLL
      for (int j = 0; j < inner; ++j) values[k + outer * j] = rows[k][j];
    }
  }
}

}  // namespace hyfft::fft
