// What one pass of hyfft's own FFT does. NVRTC compiles this file too, so it includes nothing.
#pragma once

namespace hyfft::fft {

/// A pass is one trip through memory. Each block loads a tile, transforms it in shared memory and stores it.
/// A tile has three spans, the first being the fastest in memory. Each is transformed, or holds lanes of a
/// batch.
constexpr int max_spans = 3;
constexpr int max_digits = 8;
constexpr int max_radix = 32;
constexpr int none = -1;

/// A span's index is a number with mixed radices. A butterfly along a digit turns that digit of the position
/// into a digit of the frequency, in place, so the digits' weights end up reversed.
struct Digit {
  int extent = 1;
  int span = 0;
  int position = 0;   ///< its weight in the index that is loaded
  int frequency = 0;  ///< its weight in the index that is stored
  int shared = 0;     ///< its stride in shared memory
};

/// Butterflies along one digit.
struct Step {
  int digit = 0;
  int twiddles = none;         ///< where its factors start in the table
  int order[max_digits] = {};  ///< how threads run over the digits, the fastest first
};

/// A real span of n points is transformed as n / 2 complex ones, and untangled on its complex side.
enum Kind : int { complex_to_complex, real_to_complex, complex_to_real };

/// Fixed when a kernel is compiled. It is nothing but `int`s, and so is written into source as a list of
/// them.
struct Recipe {
  int kind = complex_to_complex;
  int real_bytes = 4;
  int threads = 0;
  int blocks_per_multiprocessor = 1;
  int prefetches = 0;  ///< whether a block calls the tile that will follow it into the L2 cache
  int shared_elements = 0;
  int lengths[max_spans] = {1, 1, 1};
  int lane_span = none;
  /// If not none, span 1 is the first factor of a longer axis, and these are the twiddles between the two.
  int split_twiddles = none;
  int untangle_twiddles = none;
  int step_count = 0;
  Digit digits[max_digits] = {};
  Step steps[max_digits] = {};
};

struct Strides {
  long long load = 0;
  long long store = 0;
};

/// Given at each launch. Strides count complex numbers, or pairs of reals.
struct Arguments {
  const void* from = nullptr;
  void* to = nullptr;
  const void* twiddles = nullptr;
  /// Of the spans. Offsets within a tile fit in 32 bits.
  unsigned load_strides[max_spans] = {};
  unsigned store_strides[max_spans] = {};
  /// The loops over tiles, the fastest first. The first counts groups of lanes, or a split axis's other
  /// factor.
  Strides loops[3] = {};
  unsigned loop_extents[3] = {1, 1, 1};
  unsigned resident_blocks = 0;  ///< that the GPU runs at one time
  int is_aligned = 1;            ///< whether a real array is aligned like a complex one
  int lanes = 0;                 ///< in all groups together
  int sign = 1;  ///< -1 conjugates what is loaded and stored, which makes the transform a backward one
};

}  // namespace hyfft::fft
