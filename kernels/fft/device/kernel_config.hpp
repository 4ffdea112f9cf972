// What is fixed when one pass of hyfft's own FFT is compiled. NVRTC reads this file too, so it includes
// nothing.
#pragma once

namespace hyfft::fft {

/// A pass is one trip through memory. Each block loads a tile, transforms it in shared memory and stores it.
/// A tile has three spans, the first being contiguous in memory. Each is transformed, or holds batch columns
/// of a batch.
constexpr int max_spans = 3;
constexpr int max_loops = 3;  ///< over the tiles
constexpr int max_digits = 8;
constexpr int max_radix = 32;  ///< of complex numbers; twice as many reals fit in the same registers
constexpr int none = -1;

/// Whether a length has no prime factor above 13.
constexpr bool is_smooth(long long length) {
  for (int factor = 2; factor <= 13; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

/// A span's index is a number with mixed radices. A butterfly along a digit turns that digit of the position
/// into a digit of the frequency, in place, so the digits' weights end up reversed.
struct Digit {
  int extent = 1;
  int span = 0;
  int position = 0;   ///< its weight in the field's index
  int frequency = 0;  ///< its weight in the spectrum's
  int shared = 0;     ///< its stride in shared memory
};

/// Butterflies along one digit.
struct RadixStep {
  int digit = 0;
  int radix = 1;
  int twiddles = none;         ///< where its factors start in the table
  int order[max_digits] = {};  ///< how threads run over the digits, the fastest first
};

/// The Fourier matrix is symmetric, so the steps in reverse, from frequencies to positions, are the same
/// transform.
enum PassDirection : int {
  onward,
  reversed,
  there_and_back,  ///< onward, times a table, and backward
};

/// The array that a pass loads, the one that it stores, its table, and the modes' places in the step's tile.
enum Role : int { source, target, multiplier, places, roles };

struct ArrayAccess {
  /// A bit for each axis along which the array is cut into subarrays, each with an address of its own.
  int cut_axes = 0;
  int counts_points = 0;  ///< its view does, as it must if the array is cut
  int is_streamed = 0;    ///< the L2 cache may drop it first
  int has_narrow_subarrays = 0;
};

/// The cosine and sine transforms that a real pass can be. In reverse, type 2 is type 3.
enum RealToRealKind : int { cosine_1, sine_1, cosine_2, sine_2 };

/// The frequencies of a span that the spectrum drops. Those after them move up.
struct Gap {
  int start = 0;
  int length = 0;
};

/// A turn that is a PME solve. With no table, it computes the influence function.
struct Solve {
  int is_on = 0;
  int sums = 0;
  int axes[3] = {};  ///< of a `pme::Lattice`, among those of the places
  int stride = 1;    ///< along the first, from one frequency of the last step's span to the next
};

/// It is nothing but `int`s, and so is written into source as a list of them.
struct KernelConfig {
  int real_bytes = 4;
  /// The first step's butterflies take reals, and keep only frequencies up to half of their radix. The rest
  /// of the tile's spectrum is the mirror image of what follows from those.
  int is_real = 0;
  int flow = onward;
  int is_backward = 0;  ///< conjugates what it loads and stores
  int scales = 0;
  int table_reals = 0;  ///< in an element of the multiplier
  int has_four_step_twiddle = 0;
  Solve solve{};
  Gap gaps[max_spans] = {};
  /// If not 0, span 1 is the second factor of a pruned axis, and loop 1 the first, of this extent.
  int first_factor = 0;

  int r2r_kind = none;
  int r2r_points[2] = {};  ///< of a line in the source and in the target
  int r2r_twiddles = none;

  int threads = 0;
  int blocks_per_multiprocessor = 1;
  int prefetches = 0;  ///< whether a block calls the tile that will follow it into the L2 cache
  int shared_elements = 0;

  int lengths[max_spans] = {1, 1, 1};
  int column_span = none;
  /// If not none, span 1 is the first factor of a longer axis, and these are the twiddles between the two.
  int split_twiddles = none;
  int step_count = 0;
  Digit digits[max_digits] = {};
  RadixStep steps[max_digits] = {};

  ArrayAccess accesses[roles] = {};
  /// Where a view counts points: the axis of each span and each loop. Axis 0 is the contiguous one, and 3 the
  /// batch.
  int span_axes[max_spans] = {};
  int loop_axes[max_loops] = {};
  /// If not 0, batch columns run on from the end of a row to its neighbour along this axis.
  int column_wrap_axis = 0;
  int has_batch = 0;
};

/// In an element of one of its arrays.
constexpr int reals_in(const KernelConfig& config, Role role) {
  if (role == multiplier) return config.table_reals;
  if (role == places) return 0;
  const bool is_field = config.flow == (role == source ? onward : reversed);
  return config.r2r_kind != none || (config.is_real != 0 && is_field) ? 1 : 2;
}

/// What all threads do between two barriers.
struct Phase {
  int step = 0;
  int flow = onward;
  int butterflies = 0;
  bool loads = false;
  bool stores = false;
};

constexpr int count_butterflies(const KernelConfig& config, int step) {
  int count = 1;
  for (int digit = 0; digit < max_digits; ++digit) {
    if (digit != config.steps[step].digit) count *= config.digits[digit].extent;
  }
  return count;
}

constexpr int count_phases(const KernelConfig& config) {
  return config.flow == there_and_back ? 2 * config.step_count - 1 : config.step_count;
}

constexpr Phase phase_of(const KernelConfig& config, int number) {
  const int last = count_phases(config) - 1;
  const int convolution_phase = config.step_count - 1;
  int flow = config.flow;
  if (flow == there_and_back && number != convolution_phase)
    flow = number < convolution_phase ? onward : reversed;
  const int step = flow == reversed ? last - number : number;
  return {step, flow, count_butterflies(config, step), number == 0, number == last};
}

}  // namespace hyfft::fft
