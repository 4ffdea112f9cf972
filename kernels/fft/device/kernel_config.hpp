// What is fixed when one pass of hyfft's own FFT is compiled. NVRTC reads this file too, so it includes
// nothing.
#pragma once

namespace hyfft::fft {

/// A pass reads and writes the whole array once. Each block loads a tile, transforms it in shared memory and
/// stores it. A tile has three dimensions, called spans, of which the first is contiguous in memory. A span
/// is either transformed, or holds batch columns: neighbouring lines that are transformed side by side.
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

/// An index along a span is written as a mixed-radix number. A butterfly along one digit replaces that digit
/// of the position by a digit of the frequency, in place, so the frequencies end up in digit-reversed order.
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
  int twiddles = none;         ///< where its twiddle factors start in the table
  int order[max_digits] = {};  ///< how threads run over the digits, the fastest first
};

/// The Fourier matrix is symmetric, so the steps in reverse, from frequencies to positions, are the same
/// transform.
enum PassDirection : int {
  onward,
  reversed,
  there_and_back,  ///< a convolution: onward, times a multiplier, and reversed
};

/// The arrays of a pass: the one that it loads, the one that it stores, and a convolution's multiplier.
/// `places` has no memory; its view gives each mode's indices in the step's tile.
enum Role : int { source, target, multiplier, places, roles };

struct ArrayAccess {
  /// A bit for each axis along which the array is cut into subarrays, each with an address of its own.
  int cut_axes = 0;
  int counts_points = 0;  ///< its strides count grid points, not bytes, as they must if it is cut
  int is_streamed = 0;    ///< the L2 cache may evict it first
  int has_narrow_subarrays = 0;
};

/// The cosine and sine transforms that a real pass can be. In reverse, type 2 is type 3.
enum RealToRealKind : int { cosine_1, sine_1, cosine_2, sine_2 };

/// The frequencies of a span that pruning drops. Those after them move up to close the gap.
struct Gap {
  int start = 0;
  int length = 0;
};

/// Makes a convolution a PME solve, which multiplies by the influence function between the forward and
/// inverse butterflies. With no table of that function, the kernel computes it.
struct Solve {
  int is_on = 0;
  int sums = 0;
  int axes[3] = {};  ///< of a `pme::Lattice`, among those of the places
  int stride = 1;    ///< along the first, from one frequency of the last step's span to the next
};

/// It must hold nothing but `int`s, because it is written into the kernel's source as a list of them.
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
  int prefetches = 0;  ///< a block prefetches into the L2 cache the tile that will follow its own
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

/// How many reals make one element of the array in that role.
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
