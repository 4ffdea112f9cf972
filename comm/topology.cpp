#include "comm/topology.hpp"

#include <hwloc.h>
#include <omp.h>

#include <algorithm>
#include <memory>

#include "kernels/fail.hpp"

namespace hyfft {

std::vector<Device> share_gpus(const std::vector<std::vector<std::string>>& seen, int rank) {
  const std::vector<std::string>& mine = seen[rank];
  const auto is_sharer = [&](const std::vector<std::string>& theirs) {
    return std::ranges::is_permutation(theirs, mine);
  };
  const Index sharers = std::ranges::count_if(seen, is_sharer);
  const Index place = std::count_if(seen.begin(), seen.begin() + rank, is_sharer);
  const std::vector<std::string>& order = *std::ranges::find_if(seen, is_sharer);

  const Index gpus = std::ssize(mine);
  const Index first = place * gpus / sharers;
  const Index last = std::min(gpus, std::max(first + 1, (place + 1) * gpus / sharers));
  std::vector<Device> devices;
  for (Index i = first; i < last; ++i) {
    devices.push_back(Device::cuda(static_cast<int>(std::ranges::find(mine, order[i]) - mine.begin())));
  }
  return devices;
}

Cores count_cores() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) fail("hwloc cannot start");
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology, hwloc_topology_destroy);
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> bound(hwloc_bitmap_alloc(),
                                                                        hwloc_bitmap_free);
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);  // Slurm hides the other cores
  if (hwloc_topology_load(topology) != 0 ||
      hwloc_get_cpubind(topology, bound.get(), HWLOC_CPUBIND_PROCESS) != 0) {
    fail("hwloc cannot read this machine's cores");
  }
  // Under OMP_PROC_BIND this thread has only the first of the places that its team will spread over.
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> processors(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, processors.data());
    for (const int processor : processors) hwloc_bitmap_set(bound.get(), processor);
  }

  const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  Cores cores{0, static_cast<int>(hwloc_get_nbobjs_by_depth(topology, depth))};
  for (int core = 0; core < cores.available; ++core) {
    cores.bound +=
        hwloc_bitmap_intersects(hwloc_get_obj_by_depth(topology, depth, core)->cpuset, bound.get());
  }
  return cores;
}

std::optional<std::string> warn_about_binding(Cores cores, int parts) {
  if (cores.bound > parts || cores.bound == cores.available) return std::nullopt;
  return fmt::format(
      "a rank is bound to {} of its node's {} cores, but needs {}: one for each part and one for MPI; start "
      "it "
      "with `mpirun --bind-to none`, or `srun --cpus-per-task={}`",
      cores.bound, cores.available, parts + 1, parts + 1);
}

}  // namespace hyfft
