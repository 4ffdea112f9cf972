#include "kernels/fft/plan/subarrays.hpp"

#include <algorithm>
#include <set>

#include "kernels/fft/device/parameters.hpp"

namespace hyfft::fft {
namespace {

constexpr Index largest_stride = 0xffffffff;  // in bytes

// A stride that does not matter is taken from the largest piece. Equal strides need no look-up.
SubarrayGrid::Subarray subarray_at(const Block& corner, const Pieces& pieces) {
  const auto piece =
      std::ranges::find_if(pieces.list, [&](const Piece& one) { return contains(one.box, corner); });
  SubarrayGrid::Subarray subarray{.piece = static_cast<std::size_t>(piece - pieces.list.begin()),
                                  .is_narrow = piece->is_narrow};
  for (int axis = 0; axis < dimensions; ++axis) {
    const Piece& model = piece->box.extent(axis) > 1 ? *piece : pieces.largest();
    if (model.box.extent(axis) > 1)
      subarray.strides[axis] = model.strides[axis] * size_of(pieces.element, model.is_narrow);
    subarray.origin -= piece->box.lower[axis] * subarray.strides[axis];
  }
  return subarray;
}

}  // namespace

std::optional<SubarrayGrid> cut_into_subarrays(const Pieces& pieces) {
  if (std::ranges::any_of(pieces.list, [](const Piece& piece) { return piece.box.lower[batch_axis] != 0; }))
    return std::nullopt;
  SubarrayGrid grid;
  std::vector<Block> corners{{{}, {1, 1, 1, 1}}};
  for (int axis = 0; axis < grid_axes; ++axis) {
    std::set<Index> ends;
    for (const Piece& piece : pieces.list) ends.insert(piece.box.upper[axis]);
    if (ends.size() == 1) continue;
    if (ends.size() * corners.size() > max_subarrays) return std::nullopt;

    std::vector<Block> more;
    for (Index cell = 0; const Index end : ends) {
      const Index start = std::ssize(grid.cells[axis]);
      grid.cells[axis].resize(end, cell++);
      for (Block corner : corners) {
        corner.lower[axis] = start;
        corner.upper[axis] = start + 1;
        more.push_back(corner);
      }
    }
    corners = more;
  }
  for (const Block& corner : corners) {
    grid.list.push_back(subarray_at(corner, pieces));
    if (std::ranges::max(grid.list.back().strides) > largest_stride) return std::nullopt;
  }
  return grid;
}

}  // namespace hyfft::fft
