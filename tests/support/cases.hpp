// Problems as all ranks see them together, drawn at random or cut evenly.
#pragma once

#include <algorithm>
#include <hyfft/hyfft.hpp>
#include <optional>
#include <string>
#include <vector>

#include "kernels/device/shape.hpp"

namespace hyfft::test {

struct Case {
  Index3 size{};
  Element element = Element::complex64;
  std::vector<int> parts_per_rank{};
  std::vector<Layout> field{};  ///< by part of the whole machine, without devices; none leaves the side open
  std::vector<Layout> spectrum{};
  Scaling scaling = Scaling::none;
  bool in_place = false;
  bool overwrite_input = false;
  Options options{};
  int shift = 0;  ///< elements by which the arrays miss the allocator's alignment
  unsigned seed = 1;
  std::vector<Multiplier> multipliers{};
  Index batch = 1;
  Index3 kept{};
  Kinds kinds{};
  std::optional<int> halved_axis{};
  bool transposes_1d = false;
  std::optional<int> computing_parts{};  ///< unset: all, since a plan left to choose gives a tiny grid to one
  int spare_parts = 0;                   ///< of each rank's context, beyond `parts_per_rank`
  Wire wire = Wire::exact;
  Index workspace_limit = 0;
  bool has_gpu_for_each_part = false;  ///< on an invented machine; otherwise a rank's parts share one device
  Index3 support{};

  /// The axis that is halved, chosen or not, if any is.
  [[nodiscard]] std::optional<int> halved() const;
  [[nodiscard]] Element spectrum_element() const { return halved() ? complex_of(element) : element; }
  [[nodiscard]] Index3 field_size() const;
  [[nodiscard]] Index3 unpruned_size() const;
  [[nodiscard]] Index3 spectrum_size() const;
  [[nodiscard]] int parts() const;
  [[nodiscard]] int parts_in_context(int rank) const {
    return std::max(parts_per_rank[rank] + spare_parts, 1);
  }
  /// Its forward and its backward scale.
  [[nodiscard]] std::pair<double, double> scales() const;
};

std::string to_string(const Case& problem);

/// A grid cut into that many pieces along each axis.
std::vector<Layout> even_boxes(const Index3& size, const Index3& pieces);

/// Any boxes that tile a grid, with any strides.
std::vector<Layout> random_tiling(unsigned seed, const Index3& size, int parts, Index batch);

/// Draws any size up to `longest`, and any kinds, batch, pruning, padding, tiling, strides and settings. Some
/// ranks may have no part.
Case random_case(unsigned seed, int ranks, Index longest);
/// The same, with one to three multipliers of the types that its spectrum takes.
Case random_convolution(unsigned seed, int ranks, Index longest);
/// A grid with one long axis, which most often allows a four-step split. Some have multipliers.
Case random_line(unsigned seed, int ranks, Index longest);

}  // namespace hyfft::test
