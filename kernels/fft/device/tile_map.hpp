// The index maps of one block: which butterflies its threads have, and where their points lie in the grid and
// in shared memory.
#pragma once

#include "kernels/fft/device/design.hpp"
#include "kernels/fft/device/point.hpp"

namespace hyfft::fft {

/// The value of each digit.
using Digits = std::vector<ptx::Integer>;

struct Butterfly {
  ptx::Integer number;  ///< among those of its block
  Digits digits;        ///< with zeros for those of its step
  /// A thread skips the butterfly otherwise. Only a cluster works on batch columns beyond the last, so that
  /// each block knows how much it will receive.
  ptx::Predicate is_needed;
};

class TileMap {
 public:
  /// `block` counts the blocks of all tiles.
  TileMap(const Pass& pass, const ptx::Integer& block);

  [[nodiscard]] Butterfly locate(const Phase& phase, const ptx::Integer& number) const;

  /// A butterfly's points are numbered with the step's last digit the fastest.
  [[nodiscard]] Digits digits_of(const Butterfly& butterfly, int step, Side side, ptx::Integer point) const;
  /// The digits of all of its points.
  [[nodiscard]] std::vector<Digits> spread(const Butterfly& butterfly, int step, Side side) const;
  [[nodiscard]] std::vector<Point> list_points(const Butterfly& butterfly, int step, Side side) const;
  [[nodiscard]] Point point_at(const Digits& digits, Side side) const;

  /// Among all batch columns of the pass.
  [[nodiscard]] ptx::Integer column_of(const Digits& digits) const;
  /// The part of the position along a digit's span that the later digits make up.
  [[nodiscard]] ptx::Integer position_below(int digit, const Digits& digits) const;

  /// In the shared memory of the block that has the point after the first step.
  [[nodiscard]] ptx::Integer slot_of(const Digits& digits, const ptx::Integer& owner) const;
  /// The number within the tile of the butterfly that has the point in a phase of the first step.
  [[nodiscard]] ptx::Integer number_in_tile(const Digits& digits, const Phase& phase) const;

  /// The block's number within its cluster.
  [[nodiscard]] const ptx::Integer& rank() const { return rank_; }
  /// How many butterflies of that step this block has. The last block of a cluster may have fewer than the
  /// others.
  [[nodiscard]] ptx::Integer count_own_butterflies(int step) const;

 private:
  const Pass& pass_;
  ptx::Integer rank_;
  ptx::Integer first_column_;
  Point corner_;
};

}  // namespace hyfft::fft
