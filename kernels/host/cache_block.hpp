// A two-dimensional slice of a step's tile that fits a core's cache, and its transform there.
#pragma once

#include <memory>
#include <vector>

#include "kernels/device/kernel.hpp"
#include "kernels/device/step.hpp"

namespace hyfft::host {

/// It has all of `axis` and `width` points of `across`, of which the step transforms the first or both.
class CacheBlock {
 public:
  CacheBlock(const StepShape& step, int axis, int across, Index width);

  /// The cache block's layout before the transform, and after it. Its corner is at zero.
  [[nodiscard]] const Piece& before() const { return before_; }
  [[nodiscard]] const Piece& after() const { return after_; }

  /// The size of each of the two buffers that it moves between.
  [[nodiscard]] Index bytes() const { return bytes_; }

  /// `buffers` has one load and one store. They may be swapped, so that the load holds the cache block both
  /// before and after the call. Several threads may call this at once.
  void transform(Operands& buffers) const;

 private:
  [[nodiscard]] int other_than(int axis) const { return axis == axis_ ? across_ : axis_; }
  Piece lay_out(const StepShape& cache_block, Element element, int contiguous);

  int axis_;
  int across_;
  Index bytes_ = 0;
  Piece before_;
  Piece after_;
  std::vector<std::unique_ptr<Kernel>> transforms_;
};

}  // namespace hyfft::host
