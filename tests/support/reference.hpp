// The reference: plain transforms in long double, sharing no code with the library.
#pragma once

#include <complex>
#include <functional>
#include <hyfft/types.hpp>
#include <numbers>
#include <optional>
#include <type_traits>
#include <vector>

namespace hyfft::test {

using Precise = std::complex<long double>;

inline constexpr long double pi = std::numbers::pi_v<long double>;

/// A whole grid in C order.
struct Grid {
  Index3 size;
  std::vector<Precise> values;

  explicit Grid(const Index3& extents) : size(extents), values(extents[0] * extents[1] * extents[2]) {}
  Precise& operator[](const Index3& p) { return values[(p[0] * size[1] + p[1]) * size[2] + p[2]]; }
  const Precise& operator[](const Index3& p) const {
    return values[(p[0] * size[1] + p[1]) * size[2] + p[2]];
  }
};

void for_each_point(const Box& box, const std::function<void(const Index3&)>& visit);

/// Values that a float holds exactly.
Grid random_grid(const Index3& size, bool is_real, unsigned seed);

/// Rounded. A real type drops the imaginary part.
template <class T>
T narrow(Precise value) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value.real());
  } else {
    return static_cast<T>(value);
  }
}

template <class T>
std::vector<T> narrow(const Grid& grid) {
  std::vector<T> values;
  values.reserve(grid.values.size());
  for (const Precise& value : grid.values) values.push_back(narrow<T>(value));
  return values;
}

/// The axis that is halved: of a real field, the chosen one or else the last Fourier axis, if there is any.
std::optional<int> halved_axis_of(bool is_real, const Kinds& kinds, std::optional<int> chosen);

/// NumPy's fftn or rfftn along Fourier axes, and SciPy's dct or dst along others.
Grid reference_forward(const Grid& field, bool is_real, const Kinds& kinds = {},
                       std::optional<int> halved = {});
/// Their inverses, but unscaled. The spectrum of a real field need not be Hermitian.
Grid reference_backward(const Grid& spectrum, const Index3& size, bool is_real, const Kinds& kinds = {},
                        std::optional<int> halved = {});

/// The lowest modes of a spectrum, in a grid of extents `kept`. `is_real` says whether its field is real.
Grid prune(const Grid& spectrum, const Index3& kept, bool is_real, const Kinds& kinds = {},
           std::optional<int> halved = {});
/// The reverse of `prune`, with zeros for the modes that were dropped.
Grid unprune(const Grid& kept, const Index3& size, bool is_real, const Kinds& kinds = {},
             std::optional<int> halved = {});

/// Cut off at the far ends, or padded there with zeros.
Grid resized(const Grid& grid, const Index3& size);

/// The modes of a line in the grid 1 x n1 x n2, with mode i + n1 * j at (0, i, j).
Grid transposed(const Grid& line, const Index3& size);
Grid untransposed(const Grid& grid, const Index3& size);

}  // namespace hyfft::test
