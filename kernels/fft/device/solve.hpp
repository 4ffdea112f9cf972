// PME's solve, between the forward and inverse butterflies of a convolution, and the sums for its energy and
// virial.
#pragma once

#include "kernels/fft/device/design.hpp"
#include "kernels/fft/device/point.hpp"

namespace hyfft::fft {

/// The axis along which the modes of a butterfly lie on lines in reciprocal space.
int find_line_axis(const Pass& pass);

class Solve {
 public:
  /// The shared memory that `store_sums` needs.
  static Index count_shared_bytes(int threads);

  /// `table` loads the influence function, if the problem has a table of it.
  Solve(const Pass& pass, ptx::Tables& tables, Loader table);

  [[nodiscard]] Multiplier multiplier() const;

  /// Adds up the sums of all threads in a fixed order, and stores those of the block.
  void store_sums(const ptx::Integer& thread, const ptx::Integer& block, const ptx::Pointer& shared) const;

 private:
  struct Line;

  [[nodiscard]] ptx::Complex load_mode(const Point& point, int axis) const;
  [[nodiscard]] Line start_line(const Point& point) const;

  const PassProblem& problem_;
  int threads_;
  int line_axis_;
  ptx::Tables& tables_;
  Loader table_;
  std::vector<ptx::Variable> moments_;
};

}  // namespace hyfft::fft
