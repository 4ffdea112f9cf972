// The schedules that fill ghost cells, and that add them to their owners.
#pragma once

#include <array>
#include <vector>

#include "framework/planner/machine.hpp"
#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// The whole of a halo, over all ranks.
struct HaloTask {
  Index3 size{};
  Element element = Element::real32;
  std::vector<Block> stored{};  ///< by part
  std::vector<Block> owned{};
  std::array<bool, grid_axes> periodic{};

  /// The periodic images of the grid that a box reaches into. The grid itself is image (0, 0, 0).
  [[nodiscard]] Box images_under(const Block& box) const;
};

/// Forward fills, and backward adds. The strides are those of the caller's arrays, by part of this rank.
Schedule make_halo_schedule(const HaloTask& task, Direction direction, const Machine& machine,
                            const Rank& rank, const std::vector<Coordinates>& strides);

}  // namespace hyfft::planner
