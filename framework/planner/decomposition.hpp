// Where the grid lies at each stage of a transform. Every rank works out the same decomposition.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "framework/planner/distribution.hpp"
#include "framework/planner/machine.hpp"
#include "framework/planner/task.hpp"

namespace hyfft::planner {

/// What happens between two exchanges: each part transforms its box along axes that are whole on every part.
struct Stage {
  Distribution before{};
  Distribution after{};
  Axes axes{};
  Order order = c_order;        ///< of the arrays that hyfft keeps for it
  Index four_step_twiddle = 0;  ///< as that of its steps

  /// Every other stage is cut into chunks, and sets the pace of the exchanges on both of its sides.
  bool is_cut = false;
  int cut_axis = 0;
  int chunks = 1;

  /// A part's box in one chunk; for a stage that is not cut, its whole box in any chunk.
  [[nodiscard]] Block tile(const Distribution& distribution, int part, int chunk) const {
    return chunks == 1 ? distribution.boxes[part] : slice(distribution.boxes[part], cut_axis, chunks, chunk);
  }
  /// The boxes that the part holds of that tile.
  [[nodiscard]] std::vector<Block> fragments(const Distribution& distribution, int part, int chunk) const;
};

/// A line seen as the grid 1 x n1 x n2. Its point `i * n2 + j` lies at (0, i, j), and so does its mode `i +
/// n1 * j`.
struct FourStepSplit {
  Index n1 = 1;
  Index n2 = 1;

  [[nodiscard]] Index length() const { return n1 * n2; }
  [[nodiscard]] Index3 size() const { return {1, n1, n2}; }
  /// Those of the two axes add up to the mode, or to the mode less the length.
  [[nodiscard]] Index frequency(int axis, Index index) const {
    return axis == 2 ? n1 * (2 * index >= n2 ? index - n2 : index) : index;
  }
};

struct Decomposition {
  std::vector<Stage> stages{};
  Direction direction = Direction::forward;
  double scale = 1;
  bool in_place = false;
  bool overwrite_input = false;
  bool has_narrow_wire = false;
  bool has_narrow_grids = false;  ///< which spare that wire its packing, but can take more memory
  /// With any, the grid multiplies at the last stage, and goes back through the others once for each.
  std::vector<Element> multipliers{};
  Transforms transforms{};
  Axes axes{};  ///< that its stages must transform between them
  std::optional<FourStepSplit> four_step{};

  /// Whether a part, numbered over the whole machine, transforms anything.
  [[nodiscard]] bool computes_on(int part) const;
};

/// Forward: the fewest exchanges, and then the fewest bytes, that keep the load spread. No stage is cut yet.
Decomposition choose_decomposition(const Task& task, const Machine& machine);

/// That one first, and then others that could be faster on a network.
std::vector<Decomposition> list_decompositions(const Task& task, const Machine& machine);

/// Each stage's axes and largest box, as "12:64x256x256 0:256x64x256". Tuning files hold it.
std::string name_of(const Decomposition& decomposition);

/// Backward is the same stages in the other order.
Decomposition reverse(Decomposition forward, double scale);

/// A convolution goes forward only as far as the last stage that transforms.
Decomposition there_and_back(Decomposition forward, const Task& task);

}  // namespace hyfft::planner
