#include "tests/checker/contents.hpp"

#include <algorithm>

namespace hyfft::planner {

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
  std::erase_if(patches, [&](const WrittenRegion& patch) {
    return patch.access.region.array == written.region.array
               ? contains(written.region.box, patch.access.region.box)
               : written.begin <= patch.access.begin && patch.access.end <= written.end;
  });
  for (WrittenRegion& patch : patches) {
    if (may_overlap(patch.access, written)) patch.overwrites.push_back(written);
  }
}

}  // namespace hyfft::planner
