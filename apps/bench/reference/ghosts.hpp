// What the arrays of a periodic halo hold at first, and what they must hold after it has run.
#pragma once

#include <complex>
#include <vector>

#include "apps/common/common.hpp"

namespace app {

/// The values are small whole numbers, so that sums are exact in any order. No ghost cell starts with the
/// value of its owner.
class Ghosts {
 public:
  /// Collective.
  Ghosts(const hyfft::HaloProblem& problem, MPI_Comm communicator);

  /// A point of one of this rank's arrays, in one field of the batch.
  struct ArrayPoint {
    std::size_t array;
    Index batch_index;
    Index3 point;
  };

  [[nodiscard]] std::complex<double> at_first(const ArrayPoint& where) const;
  [[nodiscard]] std::complex<double> filled(const ArrayPoint& where) const;
  [[nodiscard]] std::complex<double> added(const ArrayPoint& where) const;

 private:
  struct ArrayBoxes {
    Box box;
    Box owned;
  };

  /// Here `array` is an index among the arrays of all ranks.
  [[nodiscard]] std::complex<double> at_first(std::size_t array, Index batch_index,
                                              const Index3& point) const;

  /// The lowest of a point's periodic images that is not below `lower` along any axis.
  [[nodiscard]] Index3 image_from(const Index3& lower, Index3 point) const;

  Index3 size_;
  std::vector<ArrayBoxes> arrays_;
  std::size_t first_own_ = 0;
};

}  // namespace app
