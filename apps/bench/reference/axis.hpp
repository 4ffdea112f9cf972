// The transform along one axis, straight from its definition.
#pragma once

#include <functional>
#include <vector>

#include "apps/bench/reference/sequence.hpp"
#include "apps/common/grid.hpp"

namespace app {

/// Values along one axis, of a field or of a spectrum.
using Factor = std::function<Complex(Index)>;

/// Every kind but `none` has waves of the angle 2 pi (j + p / 2) (k + q / 2) / period, at point j and mode k.
/// An `index` is a place in the spectrum, which may be pruned.
class Axis {
 public:
  Axis(const Grid& grid, int axis);

  [[nodiscard]] Index points() const { return points_; }
  [[nodiscard]] Index modes() const { return modes_; }
  [[nodiscard]] bool is_halved() const { return is_halved_; }
  [[nodiscard]] bool is_pruned() const { return is_pruned_; }

  /// What forward and then backward multiply by.
  [[nodiscard]] Index period() const { return period_; }

  [[nodiscard]] Complex forward(const Sequence& field, Index index) const;

  /// Of any kind but `none`. On a halved axis, the field is the real part of this, taken when all axes are
  /// done.
  [[nodiscard]] Complex backward(const Factor& spectrum, Index point) const;

  /// The field at any point, continued beyond its ends as the waves are: repeated or mirrored.
  [[nodiscard]] Complex continued(const Factor& field, Index point) const;

  /// What a mode is multiplied by when the field becomes the sum of its two shifts by that distance.
  [[nodiscard]] double response(Index distance, Index index) const;

 private:
  enum class Wave { exponential, cosine, sine, none };
  struct Definition {
    Wave wave;
    Index p;
    Index q;
    Index surplus = 0;  ///< of half the period over the number of points
  };

  static Definition definition_of(hyfft::Kind kind);
  [[nodiscard]] Index find_period() const;

  /// j + p / 2 and k + q / 2, doubled to make them whole.
  [[nodiscard]] Index position(Index point) const { return 2 * point + kind_.p; }
  [[nodiscard]] Index frequency(Index index) const;

  /// exp(-i angle), for a doubled position and frequency; and the part of that which this kind's wave is.
  [[nodiscard]] Complex root(Index position, Index frequency) const;
  [[nodiscard]] Complex wave_of(Complex root) const;

  /// A position or a frequency counts twice, for its mirror image too, unless it lies on the mirror.
  [[nodiscard]] bool is_on_mirror(Index doubled) const { return doubled == 0 || doubled == period_; }

  Definition kind_;
  Index points_;
  Index modes_;
  bool is_halved_;
  bool is_pruned_;
  Index period_ = find_period();
  std::vector<Complex> coarse_roots_;  // any root is one of these times a fine one
  std::vector<Complex> fine_roots_;
};

}  // namespace app
