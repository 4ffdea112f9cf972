#include "kernels/fft/plan/subarrays.hpp"

#include <algorithm>
#include <set>

namespace hyfft::fft {
namespace {

std::optional<SubarrayGrid::Entry> entry_at(const Block& corner, const Pieces& pieces,
                                            const AxisOrder& axes) {
  const auto piece =
      std::ranges::find_if(pieces.list, [&](const Piece& one) { return contains(one.box, corner); });
  SubarrayGrid::Entry entry{static_cast<std::size_t>(piece - pieces.list.begin())};
  entry.subarray.is_narrow = piece->is_narrow ? 1 : 0;
  const Index size = size_of(pieces.element, piece->is_narrow);
  for (int i = 0; i <= max_spans; ++i) {
    const int axis = i < max_spans ? axes[i] : batch_axis;
    const Index natural = i == 0 ? size : 0;
    const Index stride = piece->box.extent(axis) == 1 ? natural : piece->strides[axis] * size;
    if (i == 0 ? stride != size : stride > max_stride) return std::nullopt;
    if (i > 0) entry.subarray.strides[i - 1] = static_cast<unsigned>(stride);
    entry.origin -= piece->box.lower[axis] * stride;
  }
  return entry;
}

}  // namespace

std::optional<SubarrayGrid> cut_into_subarrays(const Pieces& pieces, const AxisOrder& axes) {
  if (std::ranges::any_of(pieces.list, [](const Piece& piece) { return piece.box.lower[batch_axis] != 0; }))
    return std::nullopt;
  SubarrayGrid subarrays;
  std::vector<Block> corners{{{}, {1, 1, 1, 1}}};
  for (int i = 0; i < max_spans; ++i) {
    const int axis = axes[i];
    std::set<Index> ends;
    for (const Piece& piece : pieces.list) ends.insert(piece.box.upper[axis]);
    // Only a subarray can be narrow, so a lone narrow piece counts as cut along its last axis.
    const bool needs_subarray = pieces.has_narrow() && subarrays.cut_axes == 0 && i + 1 == max_spans;
    if (ends.size() == 1 && !needs_subarray) continue;
    if (ends.size() * corners.size() > max_subarrays) return std::nullopt;

    subarrays.cut_axes |= 1 << i;
    std::vector<Block> more;
    for (const Index end : ends) {
      const Index start = std::ssize(subarrays.tables[i]);
      subarrays.tables[i].resize(end, static_cast<unsigned char>(more.size()));
      for (Block corner : corners) {
        corner.lower[axis] = start;
        corner.upper[axis] = start + 1;
        more.push_back(corner);
      }
    }
    corners = more;
  }
  for (const Block& corner : corners) {
    const std::optional<SubarrayGrid::Entry> entry = entry_at(corner, pieces, axes);
    if (!entry) return std::nullopt;
    subarrays.list.push_back(*entry);
  }
  return subarrays;
}

}  // namespace hyfft::fft
