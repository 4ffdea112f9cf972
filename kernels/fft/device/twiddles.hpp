// Twiddle factors: between the digits of a span, and towards the rest of an axis, where another pass or
// another step transforms that rest.
#pragma once

#include "kernels/fft/device/tile_map.hpp"
#include "kernels/ptx/synchronization.hpp"

namespace hyfft::fft {

/// The factors of a pass that lie in tables. A block may first copy them into its shared memory. Each barrier
/// across a cluster empties the L1 cache, and a short kernel finds it empty, so each phase would otherwise
/// wait for the L2 cache.
class Twiddles {
 public:
  static constexpr Index alignment = 16;
  /// What a block would copy.
  static Index count_bytes(const Pass& pass);

  Twiddles(const Pass& pass, const TileMap& map, ptx::Tables& tables, const ptx::Pointer& copy);

  /// For one thread. The barrier opens once the copy is there.
  void start_copying(const ptx::ByteBarrier& barrier) const;

  /// The factor of each frequency of a digit, in a butterfly with those later digits.
  [[nodiscard]] Values of_digit(int number, const Digits& digits, Direction direction) const;
  /// From the first factor of the split axis to the second.
  [[nodiscard]] Factor of_split() const;

 private:
  struct Table {
    ptx::Pointer original;
    ptx::Pointer in_use;
    Index bytes = 0;
  };

  const Pass& pass_;
  const TileMap& map_;
  Table digits_;
  ptx::Pointer backward_digits_;
  Table split_;
};

/// See `FourStepTwiddle`. Their order is too high for a table.
Factor four_step_twiddles(const PassProblem& problem);

}  // namespace hyfft::fft
