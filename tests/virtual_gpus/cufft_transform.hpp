// The arithmetic of a cuFFT plan, done by the tests' reference.
#pragma once

#include <cufft.h>

#include <array>
#include <cstddef>

namespace virtual_gpus {

/// Where one side's elements lie. Axes that the plan lacks come first, and have one point.
struct CufftLayout {
  std::array<long long, 3> extents{1, 1, 1};
  std::array<long long, 3> strides{};
  long long distance = 0;
  bool is_real = false;
  bool is_basic = false;  ///< the plan was given no embedding
};

struct CufftTransform {
  /// Takes the arguments of `cufftMakePlanMany64`.
  CufftTransform(int axes, const long long* lengths, const long long* input_embedding, long long input_stride,
                 long long input_distance, const long long* output_embedding, long long output_stride,
                 long long output_distance, cufftType type, long long count);

  /// A complex-to-real transform leaves NaN in its input, which cuFFT overwrites too.
  void run(void* from, void* to, int sign) const;

  int rank;
  long long batch;
  bool is_single;
  CufftLayout input;
  CufftLayout output;
};

}  // namespace virtual_gpus
