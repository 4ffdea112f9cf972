// A transform as the planner sees it: the whole problem, with the boxes of all parts on all ranks.
#pragma once

#include <optional>
#include <vector>

#include "framework/planner/block.hpp"
#include "kernels/device/shape.hpp"

namespace hyfft::planner {

constexpr Axes all_axes{0b111};

/// The kind of transform along each axis. If all kinds are none, the task only redistributes data: its
/// "spectrum" is the field itself, in other boxes.
struct Transforms {
  Kinds kinds{};
  int halved = grid_axes - 1;  ///< the R2C axis, if the field is real and this is a Fourier axis

  [[nodiscard]] Axes fourier_axes() const;
};

/// The field and the spectrum are the task's two sides. A side with no boxes is open: the planner chooses
/// them.
struct Task {
  Index3 size{};
  Element element = Element::complex32;  ///< of the field
  std::vector<Block> field{};            ///< by part; empty if the side is open
  std::vector<Block> spectrum{};
  double forward_scale = 1;
  double backward_scale = 1;
  bool in_place = false;
  bool overwrite_input = false;
  std::vector<Element> multipliers{};
  Index batch = 1;
  Index3 kept{};     ///< how many modes of each axis pruning keeps; 0 keeps all
  Index3 support{};  ///< how many points of each axis the field has before it is padded; 0 is all
  Transforms transforms{};
  bool transposes_1d = false;
  bool has_narrow_wire = false;
  std::vector<int> computing{};     ///< the parts that transform, in ascending order
  std::vector<int> owning_parts{};  ///< those of them that may hold the arrays of an open side

  /// Whether the transform is real to complex, and so keeps only n / 2 + 1 modes along `transforms.halved`.
  [[nodiscard]] bool halves() const;
  [[nodiscard]] Element spectrum_element() const { return halves() ? complex_of(element) : element; }
  /// The axes along which the transform changes anything.
  [[nodiscard]] Axes axes() const;
  [[nodiscard]] Axes padded_axes() const;
  /// If the grid is 1-D, its only axis with more than one point.
  [[nodiscard]] std::optional<int> long_axis() const;

  [[nodiscard]] Index3 unpruned_size() const;
  [[nodiscard]] Index3 field_size() const { return size_after({}); }
  [[nodiscard]] Index3 spectrum_size() const { return size_after(all_axes); }
  /// The size of the grid once the axes in `done` have been transformed.
  [[nodiscard]] Index3 size_after(Axes done) const;

  /// The signed wavenumber of the mode at an index of the spectrum.
  [[nodiscard]] Index frequency(int axis, Index index) const;
};

/// Returns the same problem with `axis` and the last axis swapped.
Task swap_with_last(Task task, int axis);

}  // namespace hyfft::planner
