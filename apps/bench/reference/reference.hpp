// A random field and the results that a plan must give for it, computed without any FFT.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "apps/bench/reference/signal.hpp"

namespace app {

/// It is the same on every rank, and nothing is scaled. The signals refer to it, and must not outlive it.
class Reference {
 public:
  explicit Reference(const Grid& grid);

  /// The factor by which a forward and a backward transform together multiply the field.
  [[nodiscard]] double period() const;

  [[nodiscard]] Signal field() const;
  [[nodiscard]] Signal spectrum() const;

  /// The backward transform of `spectrum()`. Throws if that is pruned and the direct sums would take too
  /// long.
  [[nodiscard]] Signal round_trip() const;

  /// The spectrum of a sparse stencil, and the round trip with that multiplier.
  [[nodiscard]] Signal multiplier() const;
  [[nodiscard]] Signal convolved() const;

 private:
  /// Two points of the stencil, one on each side of its centre. The stencil is even, so its spectrum is real.
  struct StencilPair {
    Index distance;
    double weight;
  };
  struct AxisFactors {
    Axis axis;
    std::vector<RandomSequence> sequences{};  // one for each term
    std::array<StencilPair, 4> stencil{};
  };

  [[nodiscard]] Signal assemble(
      const std::function<Factor(const AxisFactors&, const RandomSequence&)>& make_factor) const;
  [[nodiscard]] Factor there_and_back(const Axis& axis, const RandomSequence& field) const;

  std::array<AxisFactors, 3> sides_;
  std::array<Complex, Signal::term_count> weights_{};  // complex, since the sequences are real
};

}  // namespace app
