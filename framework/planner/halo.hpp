// The schedules of a halo exchange, which fills ghost cells from their owners or adds them to their owners.
#pragma once

#include <array>
#include <vector>

#include "framework/planner/builder.hpp"

namespace hyfft::planner {

/// A halo as the planner sees it, with the boxes of all parts on all ranks.
struct HaloTask {
  Index3 size{};
  Element element = Element::real32;
  std::vector<Block> stored{};  ///< by part: the box of its array, ghost cells included
  std::vector<Block> owned{};   ///< by part: the same without the ghost cells
  std::array<bool, grid_axes> periodic{};

  /// The periodic images of the grid that a box reaches into. The grid itself is image (0, 0, 0).
  [[nodiscard]] Box images_under(const Block& box) const;
};

/// Forward fills the ghost cells, and backward adds them to their owners. `arrays` has one for each part of
/// this rank.
void add_halo_steps(Builder& builder, const HaloTask& task, Direction direction, const Regions& arrays);

/// The same as a schedule of its own, on the caller's arrays with those strides.
Schedule make_halo_schedule(const HaloTask& task, Direction direction, const Machine& machine,
                            const Rank& rank, const std::vector<Coordinates>& strides);

}  // namespace hyfft::planner
