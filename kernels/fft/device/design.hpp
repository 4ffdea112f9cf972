// How a pass does its work: a mixed-radix Cooley-Tukey transform of each tile, in registers and shared
// memory.
#pragma once

#include <array>
#include <span>
#include <string>

#include "kernels/fft/device/pass_problem.hpp"

namespace hyfft::fft {

inline constexpr int warp = 32;

/// A list that needs no allocation, because the choice of kernels makes thousands of them.
template <class T, std::size_t Capacity>
class ShortList {
 public:
  void push_back(const T& item) { items_.at(size_++) = item; }
  [[nodiscard]] int size() const { return static_cast<int>(size_); }
  T& operator[](int i) { return items_[i]; }
  const T& operator[](int i) const { return items_[i]; }
  T& back() { return items_[size_ - 1]; }
  [[nodiscard]] const T& back() const { return items_[size_ - 1]; }
  T* begin() { return items_.data(); }
  T* end() { return begin() + size_; }
  [[nodiscard]] const T* begin() const { return items_.data(); }
  [[nodiscard]] const T* end() const { return begin() + size_; }

 private:
  std::array<T, Capacity> items_{};
  std::size_t size_ = 0;
};

inline constexpr int max_steps = 6;
inline constexpr int max_digits = max_steps + 2;

/// An index along a span is written as a mixed-radix number. A butterfly along one digit replaces that digit
/// of the position by a digit of the frequency, in place, so the frequencies end up in digit-reversed order.
struct Digit {
  int dimension = none;
  int radix = 1;
  int extent = 1;     ///< how many frequencies are kept
  int position = 1;   ///< its weight in the field's index
  int frequency = 1;  ///< its weight in the spectrum's
  int shared = 0;     ///< its stride in shared memory
};
using DigitList = ShortList<int, max_digits>;

/// The butterflies that a thread does in its registers: along one digit, or along the last digit of one span
/// and the first of the next.
struct RadixStep {
  int first = 0;
  int end = 0;

  [[nodiscard]] bool has(int digit) const { return digit >= first && digit < end; }
};

enum class Side { positions, frequencies };

struct Design {
  /// In the order in which they are transformed. The last counts the tile's batch columns.
  ShortList<Digit, max_digits> digits{};
  ShortList<RadixStep, max_steps> steps{};
  int threads = 0;
  int blocks_per_multiprocessor = 1;
  int shared_elements = 0;  ///< of a block's share of the tile
  /// The serial rounds that bank conflicts make of an access to shared memory, in the mean.
  double wavefronts = 1;

  /// A tile is spread over a cluster of so many blocks. They divide the butterflies of the first step among
  /// them, and for the other steps the values of the first digit.
  int cluster_blocks = 1;
  /// If not 0, the Tensor Memory Accelerator loads the tile, in boxes of so many neighbouring butterflies.
  int box_width = 0;
  /// Values cross the cluster without padding, which would misalign their runs, and the second step pads
  /// them.
  bool crosses_densely = false;
  bool copies_twiddles = false;  ///< into shared memory
  bool prefetches = false;       ///< a block prefetches into the L2 cache the tile that will follow its own
  std::array<bool, roles> is_streamed{};  ///< the L2 cache may evict that array first

  [[nodiscard]] int columns() const { return digits.back().extent; }
  /// How many values of a digit one block has, after the first step.
  [[nodiscard]] int extent_in_block(int digit) const {
    return digit == 0 ? (digits[0].extent + cluster_blocks - 1) / cluster_blocks : digits[digit].extent;
  }
  /// The points of one butterfly.
  [[nodiscard]] int count_points(int step, Side side) const;
  [[nodiscard]] int count_first_butterflies_of_tile() const;
  /// Those of one block.
  [[nodiscard]] int count_butterflies(int step) const;
};

/// What all threads do between two barriers.
struct Phase {
  int step = 0;
  Side start = Side::positions;
  /// It multiplies once its butterflies are done, and then does them again in the other direction.
  bool turns = false;
  bool loads = false;
  bool stores = false;
  bool receives = false;  ///< from the other blocks of the cluster
  bool sends = false;

  [[nodiscard]] Side middle() const { return start == Side::positions ? Side::frequencies : Side::positions; }
  [[nodiscard]] Side end() const { return turns ? start : middle(); }
};
using Phases = ShortList<Phase, 4 * max_steps>;

/// A problem with a design for it.
struct Pass {
  const PassProblem& problem;
  const Design& design;

  [[nodiscard]] Index count_tiles() const;
  [[nodiscard]] Phases list_phases() const;

  /// Whether all rounds of the phase must be read before any is written.
  [[nodiscard]] bool changes_layout(const Phase& phase) const;

  /// A digit's stride in an array, in bytes.
  [[nodiscard]] Index stride(int digit, Role role, Side side) const;
  /// The digits over which the threads run, the fastest first. Neighbouring threads take neighbours in
  /// memory.
  [[nodiscard]] DigitList order_threads(const Phase& phase) const;

  /// The bytes of shared memory that one box of the Tensor Memory Accelerator takes.
  [[nodiscard]] Index box_bytes() const;
  /// The bytes of the buffer that a block uses for all exchanges.
  [[nodiscard]] Index buffer_bytes() const;

  /// Such as "onward [x32][x16][z8] by 16 columns, 128 threads".
  [[nodiscard]] std::string describe() const;
};

}  // namespace hyfft::fft
