// Bluestein's algorithm, for lengths with a large prime factor. With the chirp c[j] = exp(-i pi j^2 / n),
// mode k is c[k] times the convolution of x[j] c[j] with the conjugate of c. The tile does that convolution
// at a longer length that has only small factors.
#pragma once

#include "kernels/fft/device/point.hpp"

namespace hyfft::fft {

class Bluestein {
 public:
  /// The shortest convolution that serves the problem.
  static Index least_length(const PassProblem& problem);

  Bluestein(const PassProblem& problem, Index length, ptx::Tables& tables);

  [[nodiscard]] Loader chirped(const Loader& loader) const;
  [[nodiscard]] Storer chirped(const Storer& storer) const;
  [[nodiscard]] Multiplier filter(Direction direction) const;

  /// If the problem is a convolution itself, the chirps that end its first transform and start its second
  /// cancel. This multiplier comes between the two.
  [[nodiscard]] Multiplier between_transforms(const Multiplier& of_problem) const;

 private:
  [[nodiscard]] Factor chirp(Direction direction, bool is_weighted) const;

  const PassProblem& problem_;
  int span_;
  Index length_;
  ptx::Tables& tables_;
};

}  // namespace hyfft::fft
