// What a cuFFT plan transforms, in cuFFT's words.
#pragma once

#include <cufft.h>

#include <algorithm>
#include <array>
#include <optional>

namespace hyfft::cufft {

/// Up to three numbers, slowest axis first. Axes that a plan lacks come first, and have one point.
using Lengths = std::array<long long, 3>;

/// Nothing for what cuFFT would refuse.
template <class Integer>
std::optional<Lengths> read_lengths(int rank, const Integer* lengths) {
  if (lengths == nullptr || rank < 1 || rank > 3) return std::nullopt;
  Lengths all{1, 1, 1};
  std::copy_n(lengths, rank, all.end() - rank);
  return all;
}

/// One side of cuFFT's advanced layout. With no extents, the side has the basic layout.
struct Embedding {
  std::optional<Lengths> extents{};
  long long stride = 1;
  long long distance = 0;

  bool operator==(const Embedding&) const = default;
};

struct Shape {
  int rank = 0;
  Lengths lengths{};
  std::optional<cufftType> type{};  ///< nothing for 16-bit numbers, and for types that mix precisions
  long long batch = 1;
  Embedding input{};
  Embedding output{};
};

/// The arguments of any of cuFFT's calls that execute a plan on plain pointers.
struct Call {
  std::optional<cufftType> type{};  ///< nothing if the call serves all types
  void* input = nullptr;
  void* output = nullptr;
  int sign = 0;  ///< real transforms ignore it
};

}  // namespace hyfft::cufft
