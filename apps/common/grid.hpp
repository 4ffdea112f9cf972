// Converts arrays of one to three axes, as users describe them, to the library's three axes.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "apps/common/common.hpp"

namespace app {

/// In the order of `hyfft::Kind`.
inline constexpr std::array kind_names{"fourier", "dct1", "dct2", "dct3", "dct4",
                                       "dst1",    "dst2", "dst3", "dst4", "none"};

/// The flags that refer to axes, numbered as the user sees them. An empty list means that the flag was not
/// given.
struct AxisFlags {
  std::vector<std::string> kinds{};
  Extents kept{};
  Extents support{};
  std::optional<int> halved_axis{};

  [[nodiscard]] bool has_fourier_axis() const;
};

/// A field, and what is done along its axes. The user's axes are the last of the three.
struct Grid {
  Index3 size{};
  bool is_real = false;
  hyfft::Kinds kinds{};
  std::optional<int> halved_axis{};  ///< set if the field is real and has a Fourier axis
  Index3 kept{};
  Index3 support{};

  [[nodiscard]] bool has_real_spectrum() const { return is_real && !halved_axis; }
  [[nodiscard]] Index3 field_size() const;
  [[nodiscard]] Index3 unpruned_size() const;
  [[nodiscard]] Index3 spectrum_size() const;
};

/// Throws if a flag does not fit the field.
Grid make_grid(const Extents& size, bool is_real, const AxisFlags& flags);

/// Throws unless a flag that was given has one entry for each axis.
void check_count(const char* flag, std::size_t entries, const Extents& size);

/// Calls `visitor` with zeros of the field's and the spectrum's types, and returns its result.
template <class Visitor>
auto with_types(const Grid& grid, bool is_single, Visitor visitor) {
  return with_type(grid.is_real, is_single, [&]<class Value>(Value zero) {
    return grid.has_real_spectrum() ? visitor(zero, zero)
                                    : visitor(zero, std::complex<decltype(std::real(zero))>{});
  });
}

}  // namespace app
