// The whole of a problem, over all ranks.
#pragma once

#include <optional>
#include <vector>

#include "framework/planner/block.hpp"
#include "kernels/device/shape.hpp"

namespace hyfft::planner {

constexpr Axes all_axes{0b111};

/// What is done along each axis. With all kinds none, the "spectrum" is the field itself, in other boxes.
struct Transforms {
  Kinds kinds{};
  int halved = grid_axes - 1;  ///< if the field is real, and that is a Fourier axis

  [[nodiscard]] Axes fourier_axes() const;
};

struct Task {
  Index3 size{};
  Element element = Element::complex32;  ///< of the field
  std::vector<Block> field{};            ///< by part; none if the planner is to choose
  std::vector<Block> spectrum{};
  double forward_scale = 1;
  double backward_scale = 1;
  bool in_place = false;
  bool overwrite_input = false;
  std::vector<Element> multipliers{};
  Index batch = 1;
  Index3 kept{};  ///< modes of each axis; zero: all
  Transforms transforms{};
  bool transposes_1d = false;
  bool has_narrow_wire = false;
  std::vector<int> computing{};     ///< the parts that transform, in rising order
  std::vector<int> owning_parts{};  ///< those of them on which an open side may lie

  [[nodiscard]] bool halves() const;
  [[nodiscard]] Element spectrum_element() const { return halves() ? complex_of(element) : element; }
  /// Those along which a transform changes anything.
  [[nodiscard]] Axes axes() const;
  /// Of a grid that is a line: the only one with more than one point.
  [[nodiscard]] std::optional<int> long_axis() const;

  [[nodiscard]] Index3 unpruned_size() const;
  [[nodiscard]] Index3 spectrum_size() const { return size_after(all_axes); }
  /// Of the grid, once those axes are transformed.
  [[nodiscard]] Index3 size_after(Axes done) const;

  /// The mode at an index of the spectrum.
  [[nodiscard]] Index frequency(int axis, Index index) const;
};

/// The same problem, with that axis and the last one in each other's places.
Task swap_with_last(Task task, int axis);

}  // namespace hyfft::planner
