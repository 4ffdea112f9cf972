#include "tests/checker/contents.hpp"

#include <algorithm>
#include <iterator>

namespace hyfft::planner {
namespace {

/// The boxes that fill `outer` together with `inner`.
std::vector<Block> cut_around(const Block& inner, Block outer) {
  std::vector<Block> boxes;
  for (int axis = 0; axis < dimensions; ++axis) {
    if (outer.lower[axis] < inner.lower[axis]) boxes.emplace_back(outer).upper[axis] = inner.lower[axis];
    if (outer.upper[axis] > inner.upper[axis]) boxes.emplace_back(outer).lower[axis] = inner.upper[axis];
    outer.lower[axis] = inner.lower[axis];
    outer.upper[axis] = inner.upper[axis];
  }
  return boxes;
}

}  // namespace

std::optional<Provenance> Contents::read(const Region& region) const {
  const Access access = schedule_.access(region, false);
  std::optional<Provenance> found;
  Index volume = 0;
  for (const WrittenRegion& patch : buffers_[access.buffer]) {
    if (patch.access.region.array != region.array || !may_overlap(patch.access, access)) continue;
    const bool is_overwritten = std::ranges::any_of(
        patch.overwrites, [&](const Access& overwrite) { return may_overlap(overwrite, access); });
    if (is_overwritten || (found && *found != patch.provenance)) return std::nullopt;
    found = patch.provenance;
    volume += intersect(patch.access.region.box, region.box).volume();
  }
  return volume == region.box.volume() ? found : std::nullopt;
}

void Contents::write(const Region& region, Provenance provenance) {
  const Access access = schedule_.access(region, true);
  invalidate(access);
  buffers_[access.buffer].push_back({access, provenance});
}

void Contents::invalidate(const Access& written) {
  std::vector<WrittenRegion>& patches = buffers_[written.buffer];
  std::vector<WrittenRegion> remainders;
  std::erase_if(patches, [&](const WrittenRegion& patch) {
    if (patch.access.region.array != written.region.array)
      return written.begin <= patch.access.begin && patch.access.end <= written.end;
    const Block both = intersect(patch.access.region.box, written.region.box);
    if (both.empty()) return false;
    for (const Block& box : cut_around(both, patch.access.region.box))
      remainders.emplace_back(patch).access = schedule_.access({written.region.array, box}, true);
    return true;
  });
  std::ranges::move(remainders, std::back_inserter(patches));
  for (WrittenRegion& patch : patches) {
    if (may_overlap(patch.access, written)) patch.overwrites.push_back(written);
  }
}

}  // namespace hyfft::planner
