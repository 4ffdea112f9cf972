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

  /// As the step's load has it, or its store. The cache block is at zero.
  [[nodiscard]] const Piece& before() const { return before_; }
  [[nodiscard]] const Piece& after() const { return after_; }

  /// Of each of the two buffers that it moves between.
  [[nodiscard]] Index bytes() const { return bytes_; }

  /// The buffers are a load and a store, and the load names the one that has the cache block, before and
  /// after. Threads may call this at once.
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
