// Where the grid lies at each stage of a transform. Every rank works out the same itinerary.
#pragma once

#include <vector>

#include "framework/planner/block.hpp"
#include "framework/planner/machine.hpp"
#include "kernels/shape.hpp"

namespace hyfft::planner {

/// The whole of a problem, over all ranks.
struct Task {
  Index3 size{};
  Element element = Element::complex32;  ///< of the field
  std::vector<Block> field{};            ///< by part; none if the planner is to choose
  std::vector<Block> spectrum{};
  double forward_scale = 1;
  double backward_scale = 1;
  bool in_place = false;
  bool overwrite_input = false;
  int chunks = 0;  ///< 0: by size
  std::vector<Element> multipliers{};
  Index batch = 1;
  Index3 kept{};           ///< modes of each axis; zero: all
  bool transforms = true;  ///< otherwise the "spectrum" is the field itself, in other boxes

  [[nodiscard]] bool halves() const { return transforms && is_real(element); }
  [[nodiscard]] Element spectrum_element() const { return transforms ? complex_of(element) : element; }

  [[nodiscard]] Index3 unpruned_size() const {
    return {size[0], size[1], halves() ? size[halved_axis] / 2 + 1 : size[halved_axis]};
  }
  [[nodiscard]] Index3 spectrum_size() const { return size_after(0b111); }
  /// Of the grid, once those axes are transformed.
  [[nodiscard]] Index3 size_after(Axes done) const {
    Index3 result = size;
    for (int axis = 0; axis < grid_axes; ++axis) {
      if (done[axis]) result[axis] = kept[axis] != 0 ? kept[axis] : unpruned_size()[axis];
    }
    return result;
  }
};

/// The grid spread over all parts.
struct Spread {
  Element element = Element::complex32;
  std::vector<Block> boxes{};
};

/// What happens between two exchanges: each part transforms its box along axes that are whole on every part.
struct Stage {
  Spread before{};
  Spread after{};
  Axes axes{};
  Order order = c_order;  ///< of the arrays that hyfft keeps for it

  /// Every other stage is cut into chunks, and sets the pace of the exchanges on both of its sides.
  bool is_cut = false;
  int cut_axis = 0;
  int chunks = 1;
  bool prunes = false;

  /// A part's box in one chunk; for a stage that is not cut, its whole box in any chunk.
  [[nodiscard]] Block tile(const Spread& spread, int part, int chunk) const {
    return chunks == 1 ? spread.boxes[part] : slice(spread.boxes[part], cut_axis, chunks, chunk);
  }
};

struct Itinerary {
  std::vector<Stage> stages{};
  Direction direction = Direction::forward;
  double scale = 1;
  bool in_place = false;
  bool overwrite_input = false;
  /// With any, the grid turns at the last stage, and goes back through the others once for each.
  std::vector<Element> multipliers{};
  bool transforms = true;
};

/// Forward: the fewest exchanges, and then the fewest bytes, that keep the load spread.
Itinerary choose_itinerary(const Task& task, const Machine& machine);

/// Backward is the same stages in the other order.
Itinerary reverse(Itinerary forward, double scale);

/// A convolution goes forward only as far as the last stage that transforms, which is then never cut.
Itinerary there_and_back(Itinerary forward, const Task& task, const Machine& machine);

}  // namespace hyfft::planner
