#include "comm/topology/gpu_sharing.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "kernels/device/devices.hpp"

namespace hyfft {
namespace {

struct GpuUse {
  std::size_t gpu;  // a hash of its UUID
  std::int32_t rank;
  std::int32_t is_under_mps;

  [[nodiscard]] bool runs_beside(const GpuUse& other) const {
    return gpu == other.gpu && (rank == other.rank || (is_under_mps != 0 && other.is_under_mps != 0));
  }
};

std::vector<GpuUse> list_gpu_uses(const Parts& parts, int rank) {
  std::vector<GpuUse> uses;
  for (const auto& part : parts) {
    if (part->device().kind != Device::Kind::cuda) continue;
    const Part::Scope scope(*part);
    const std::string& uuid = find_gpus().visible[part->device().ordinal].uuid;
    uses.push_back({std::hash<std::string>()(uuid), rank, part->is_under_mps() ? 1 : 0});
  }
  return uses;
}

}  // namespace

GpuSharing find_gpu_sharing(const Communicator& communicator, const IpcGroups& ipc_groups,
                            const Parts& parts) {
  const std::vector<std::vector<GpuUse>> by_rank =
      communicator.gather_lists(list_gpu_uses(parts, communicator.rank()));
  GpuSharing sharing;
  for (const GpuUse& mine : by_rank[communicator.rank()]) {
    int concurrent_parts = 0;
    for (const std::vector<GpuUse>& theirs : by_rank)
      concurrent_parts +=
          static_cast<int>(std::ranges::count_if(theirs, std::bind_front(&GpuUse::runs_beside, mine)));
    sharing.concurrent_parts = std::max(sharing.concurrent_parts, concurrent_parts);
  }
  std::vector<GpuUse> earlier;
  for (const std::vector<GpuUse>& theirs : ipc_groups.members(by_rank)) {
    for (const GpuUse& use : theirs) {
      for (const GpuUse& other : earlier) {
        if (other.gpu == use.gpu)
          (other.runs_beside(use) ? sharing.is_under_mps : sharing.is_time_sliced) = true;
      }
    }
    earlier.insert(earlier.end(), theirs.begin(), theirs.end());
  }
  return sharing;
}

}  // namespace hyfft
