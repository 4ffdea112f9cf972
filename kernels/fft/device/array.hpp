// Loads and stores of an array in global memory, which may be whole or cut into subarrays.
#pragma once

#include "kernels/fft/device/point.hpp"

namespace hyfft::fft {

class Array {
 public:
  /// `start` is the address of a whole array. That of a cut one has only its space, and `origins` is where
  /// the parameters have its subarrays.
  Array(const PassProblem& problem, Role role, ptx::Pointer start, ptx::Pointer origins, ptx::Tables& tables);

  [[nodiscard]] Loader loader() const;
  [[nodiscard]] Storer storer() const;
  /// A loader that only brings the point's cache line into the L2 cache.
  [[nodiscard]] Loader prefetcher() const;

 private:
  struct Place {
    ptx::Pointer address;
    ptx::Predicate is_narrow;
  };

  [[nodiscard]] Place find(const Point& point) const;
  [[nodiscard]] Place find_in_subarray(const Point& point) const;

  const PassProblem& problem_;
  const Addressing& addressing_;
  ptx::Pointer start_;
  ptx::Pointer origins_;
  ptx::Tables& tables_;
};

}  // namespace hyfft::fft
