// The domain decomposition: the stages of a transform, and the boxes that the parts hold in each. Between two
// stages lies an exchange, which is a global transpose. Every rank works out the same decomposition.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "framework/planner/distribution.hpp"
#include "framework/planner/machine.hpp"
#include "framework/planner/task.hpp"

namespace hyfft::planner {

/// The work between two exchanges: each part transforms its box along `axes`, which no box divides. `before`
/// and `after` differ only where the transform halves, prunes or pads an axis.
struct Stage {
  Distribution before{};
  Distribution after{};
  Axes axes{};
  Order order = c_order;        ///< the axis order of the arrays that hyfft allocates for it
  Index four_step_twiddle = 0;  ///< see `Step::four_step_twiddle`

  /// Every second stage is cut into chunks along `cut_axis`. It works chunk by chunk, and so do the exchanges
  /// before and after it. The other stages hold and transform their whole boxes at once.
  bool is_cut = false;
  int cut_axis = 0;
  int chunks = 1;

  /// A part's box in one chunk. If the stage is not cut, that is the whole box, whatever the chunk.
  [[nodiscard]] Block tile(const Distribution& distribution, int part, int chunk) const {
    return chunks == 1 ? distribution.boxes[part] : slice(distribution.boxes[part], cut_axis, chunks, chunk);
  }
  /// The boxes that the part really holds within that tile; see `Distribution::fragments`.
  [[nodiscard]] std::vector<Block> fragments(const Distribution& distribution, int part, int chunk) const;
};

/// The four-step algorithm's view of a line as a grid of 1 x n1 x n2 points. Position (0, i, j) holds point
/// `i * n2 + j` before the transform, and mode `i + n1 * j` after it.
struct FourStepSplit {
  Index n1 = 1;
  Index n2 = 1;

  [[nodiscard]] Index length() const { return n1 * n2; }
  [[nodiscard]] Index3 size() const { return {1, n1, n2}; }
  /// One axis's contribution to the wavenumber. Those of the two axes add up to the mode's number, or to that
  /// number minus the length.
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
  /// Whether the stages' own arrays may hold narrow elements. That saves packing for a narrow wire, but can
  /// take more memory.
  bool has_narrow_grids = false;
  /// If there are any, this is a convolution: the last stage multiplies the spectrum by each, and each
  /// product goes back through the other stages.
  std::vector<Element> multipliers{};
  Transforms transforms{};
  Index3 lengths{};  ///< see `Schedule::lengths`
  Axes axes{};       ///< those that the stages must transform, taken together
  std::optional<FourStepSplit> four_step{};

  /// Whether the part with that global number transforms anything.
  [[nodiscard]] bool computes_on(int part) const;
};

/// Chooses the forward decomposition. Of those that keep the load balanced, it has the fewest exchanges, and
/// then moves the fewest bytes. No stage is cut into chunks yet.
Decomposition choose_decomposition(const Task& task, const Machine& machine);

/// The candidates for the cost model: first that of `choose_decomposition`, then others that could be faster
/// across a network.
std::vector<Decomposition> list_decompositions(const Task& task, const Machine& machine);

/// Names each stage's axes and largest box, as in "12:64x256x256 0:256x64x256". Tuning files store this name.
std::string name_of(const Decomposition& decomposition);

/// The backward decomposition, which has the same stages in reverse order.
Decomposition reverse(Decomposition forward, double scale);

/// The decomposition of a convolution, which goes forward only as far as the last stage that transforms.
Decomposition there_and_back(Decomposition forward, const Task& task);

}  // namespace hyfft::planner
