// The Cooley-Tukey split of one axis between two passes. It describes a step's tile as dimensions that passes
// can share out, and makes the pass problem for a group of them.
#pragma once

#include <array>
#include <bitset>
#include <optional>

#include "kernels/device/step.hpp"
#include "kernels/fft/device/pass_problem.hpp"

namespace hyfft::fft {

/// The grid's axes, in the order in which they are transformed. The second is the one that may be split.
using AxisOrder = std::array<int, grid_axes>;
using Group = std::bitset<dimensions + 1>;

/// The side whose order the arrays between the passes follow.
inline const Piece& spectrum_piece(const StepShape& shape) {
  return (is_real(shape.store.element) ? shape.load : shape.store).largest();
}

/// A tile with one axis split into the factors P and Q.
class Factoring {
 public:
  Factoring(const StepShape& shape, const AxisOrder& order, Index factor);

  [[nodiscard]] const StepShape& shape() const { return shape_; }
  /// The last axis. With the batch, it counts the planes of a fused launch.
  [[nodiscard]] int plane_axis() const { return order_[2]; }

  /// Whether the spectrum has room for the tile once those dimensions are transformed.
  [[nodiscard]] bool fits_in_spectrum(Group done) const;
  /// Whether any of them belongs to a padded axis.
  [[nodiscard]] bool pads(Group group) const;

  [[nodiscard]] Strides factored(const Coordinates& strides, Element element, bool is_field) const;
  /// The strides and bytes of an array that holds the tile once `done` are transformed, and while
  /// `next` are. It is dense, except that strides along `aligned` are whole cache lines, and the others
  /// multiples of `alignment` bytes.
  [[nodiscard]] std::pair<Strides, Index> lay_out(Group done, Group next, Group aligned,
                                                  Index alignment = 1) const;

  /// Returns nothing if no kernel can do the pass.
  [[nodiscard]] std::optional<PassProblem> make_pass_problem(Group group, Flow flow,
                                                             const std::array<Addressing, roles>& arrays,
                                                             bool is_fused = false) const;

 private:
  [[nodiscard]] bool choose_transform(PassProblem& problem) const;
  void add_gap(PassProblem& problem, int span) const;
  void add_columns_and_loops(PassProblem& problem, bool is_fused) const;

  [[nodiscard]] ByDimension<int> in_order() const {
    return {order_[0], order_[1], rest, order_[2], batch_axis};
  }
  /// Once a pruned axis is transformed, its first factor stands for all of it.
  [[nodiscard]] bool is_pruned_in_factors() const {
    return shape_.kept[order_[1]] != 0 && extents_[order_[1]] > 1 && extents_[rest] > 1;
  }
  [[nodiscard]] int axis_of(int dimension) const { return dimension == rest ? order_[1] : dimension; }
  [[nodiscard]] bool is_whole_axis(int dimension) const {
    return extents_[dimension] == shape_.size[axis_of(dimension)];
  }
  [[nodiscard]] Index extent(int dimension, Group done) const;

  const StepShape& shape_;
  AxisOrder order_;
  ByDimension<Index> extents_{};
};

}  // namespace hyfft::fft
