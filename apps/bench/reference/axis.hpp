// The transform along one axis, straight from its definition.
#pragma once

#include <functional>
#include <vector>

#include "apps/bench/reference/sequence.hpp"
#include "apps/common/grid.hpp"

namespace app {

/// Values along one axis, of a field or of a spectrum.
using Factor = std::function<Complex(Index)>;

/// Every kind but `none` has basis functions of the angle 2 pi (j + p / 2) (k + q / 2) / period, at point j
/// and mode k. An `index` is a position in the spectrum, which may be pruned.
class Axis {
 public:
  Axis(const Grid& grid, int axis);

  [[nodiscard]] Index points() const { return points_; }
  /// The number of points that are not padding, and a field's value at any of the `points()`.
  [[nodiscard]] Index support() const { return support_; }
  [[nodiscard]] double padded(const RandomSequence& field, Index point) const {
    return point < support_ ? field[point] : 0;
  }
  [[nodiscard]] Index modes() const { return modes_; }
  [[nodiscard]] bool is_halved() const { return is_halved_; }
  [[nodiscard]] bool is_pruned() const { return is_pruned_; }

  /// The factor by which a forward and a backward transform together multiply the field.
  [[nodiscard]] Index period() const { return period_; }

  [[nodiscard]] Complex forward(const RandomSequence& field, Index index) const;

  /// The kind must not be `none`. If the axis is halved, the field is the real part of the result, taken once
  /// all axes have been transformed.
  [[nodiscard]] Complex backward(const Factor& spectrum, Index point) const;

  /// The field at any point, continued beyond its ends like the basis functions: repeated or mirrored.
  [[nodiscard]] Complex continued(const Factor& field, Index point) const;

  /// The factor by which a mode is multiplied if the field is replaced by the sum of its shifts by
  /// +-`distance`.
  [[nodiscard]] double response(Index distance, Index index) const;

 private:
  enum class Basis { exponential, cosine, sine, none };
  struct Definition {
    Basis basis;
    Index p;
    Index q;
    Index surplus = 0;  ///< half the period, minus the number of points
  };

  static Definition definition_of(hyfft::Kind kind);
  [[nodiscard]] Index find_period() const;

  /// These return j + p / 2 and k + q / 2, doubled to make them whole numbers.
  [[nodiscard]] Index position(Index point) const { return 2 * point + kind_.p; }
  [[nodiscard]] Index frequency(Index index) const;

  /// `root` is exp(-i angle) for a doubled position and frequency. The other takes this kind's basis function
  /// from it: all of it, its cosine or its sine.
  [[nodiscard]] Complex root(Index position, Index frequency) const;
  [[nodiscard]] Complex basis_function_of(Complex root) const;

  /// A position or a frequency counts twice, for its mirror image too, unless it lies on the mirror.
  [[nodiscard]] bool is_on_mirror(Index doubled) const { return doubled == 0 || doubled == period_; }

  Definition kind_;
  Index points_;
  Index support_;
  Index modes_;
  bool is_halved_;
  bool is_pruned_;
  Index period_ = find_period();
  std::vector<Complex> coarse_roots_;  // every root is a coarse root times a fine one
  std::vector<Complex> fine_roots_;
};

}  // namespace app
