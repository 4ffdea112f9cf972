// A random field, and what a plan must make of it, known without any FFT.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "apps/bench/reference/signal.hpp"

namespace app {

/// The same on every rank. Nothing is scaled. The signals refer to this object, and must not outlive it.
class Reference {
 public:
  explicit Reference(const Grid& grid);

  /// What forward and then backward multiply by.
  [[nodiscard]] double period() const;

  [[nodiscard]] Signal field() const;
  [[nodiscard]] Signal spectrum() const;

  /// Backward from that spectrum. Throws if it is pruned and its direct sums would take too long.
  [[nodiscard]] Signal round_trip() const;

  /// The spectrum of a sparse stencil, and the round trip with that multiplier.
  [[nodiscard]] Signal multiplier() const;
  [[nodiscard]] Signal convolved() const;

 private:
  /// Two points of the stencil, one on each side of its centre. As it is even, its spectrum is real.
  struct StencilPair {
    Index distance;
    double weight;
  };
  struct Side {
    Axis axis;
    std::vector<Sequence> sequences{};  // one for each term
    std::array<StencilPair, 4> stencil{};
  };

  [[nodiscard]] Signal assemble(const std::function<Factor(const Side&, const Sequence&)>& make_factor) const;
  [[nodiscard]] Factor there_and_back(const Axis& axis, const Sequence& field) const;

  std::array<Side, 3> sides_;
  std::array<Complex, Signal::term_count> weights_{};  // the sequences are real
};

}  // namespace app
