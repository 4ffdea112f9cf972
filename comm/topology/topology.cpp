#include "comm/topology/topology.hpp"

#include <hwloc.h>
#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <memory>

#include "base/fail.hpp"
#include "base/fork.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft {
namespace {

using Topology = std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>;

/// PCI devices are optional, because finding them takes longer than all the rest.
Topology load_topology(bool with_pci) {
  hwloc_topology_t made = nullptr;
  if (hwloc_topology_init(&made) != 0) fail("hwloc cannot start");
  Topology topology(made, hwloc_topology_destroy);
  hwloc_topology_set_flags(made, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);  // Slurm hides the other cores
  if (with_pci) hwloc_topology_set_type_filter(made, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
  if (hwloc_topology_load(made) != 0) fail("hwloc cannot read this machine's cores");
  return topology;
}

Bitmap find_given(const Topology& topology) {
  Bitmap given(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (!given || hwloc_get_cpubind(topology.get(), given.get(), HWLOC_CPUBIND_PROCESS) != 0)
    fail("hwloc cannot tell which cores this process may use");
  // Under OMP_PROC_BIND this thread is bound to the first of OpenMP's places only, so the others are added.
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> processors(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, processors.data());
    for (const int processor : processors) hwloc_bitmap_set(given.get(), processor);
  }
  return given;
}

Processors list_of(hwloc_const_bitmap_t set) {
  Processors list;
  for (int i = hwloc_bitmap_first(set); i != -1; i = hwloc_bitmap_next(set, i)) list.push_back(i);
  return list;
}

}  // namespace

// The containers of a node have different host names, but the same boot id. Clones of a virtual machine may
// share a boot id too, but then the link test and the GPUs' UUIDs keep them apart. MPI_Comm_split_type is not
// used, because no timeout could interrupt it.
std::string identify_node() {
  if (std::string boot; std::ifstream("/proc/sys/kernel/random/boot_id") >> boot) return boot;
  return host_name();
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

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
  const ForkGuard guard;  // hwloc has locks of its own
  const Topology topology = load_topology(false);
  const Bitmap given = find_given(topology);
  const int depth = hwloc_get_type_or_below_depth(topology.get(), HWLOC_OBJ_CORE);
  Cores cores{0, static_cast<int>(hwloc_get_nbobjs_by_depth(topology.get(), depth))};
  for (int core = 0; core < cores.available; ++core) {
    cores.bound +=
        hwloc_bitmap_intersects(hwloc_get_obj_by_depth(topology.get(), depth, core)->cpuset, given.get());
  }
  return cores;
}

Processors find_given_processors() {
  const ForkGuard guard;
  return list_of(find_given(load_topology(false)).get());
}

int share_processors(const Processors& mine, const std::vector<Processors>& of_node) {
  double share = 1e-6;  // so that three thirds are not rounded down to nothing
  for (const int processor : mine) {
    const auto has_it = [&](const Processors& theirs) {
      return std::ranges::binary_search(theirs, processor);
    };
    share += 1 / static_cast<double>(std::ranges::count_if(of_node, has_it));
  }
  return std::max(1, static_cast<int>(share));
}

std::vector<std::string> list_pci_addresses() {
  std::vector<std::string> addresses;
  for (const Gpu& gpu : find_gpus().visible) addresses.push_back(gpu.pci_address);
  return addresses;
}

std::vector<Processors> find_near_processors(const std::vector<std::string>& pci_addresses) {
  const ForkGuard guard;
  const Topology topology = load_topology(true);
  std::vector<Processors> near;
  for (const std::string& address : pci_addresses) {
    hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(topology.get(), address.c_str());
    const hwloc_obj* holder = device == nullptr ? hwloc_get_root_obj(topology.get())
                                                : hwloc_get_non_io_ancestor_obj(topology.get(), device);
    near.push_back(list_of(holder->cpuset));
  }
  return near;
}

int count_distinct(const std::vector<Device>& devices) {
  int count = 0;
  for (auto device = devices.begin(); device != devices.end(); ++device)
    count += std::find(devices.begin(), device, *device) == device ? 1 : 0;
  return count;
}

std::optional<std::string> warn_about_binding(Cores cores, int devices) {
  if (cores.bound > devices || cores.bound == cores.available) return std::nullopt;
  return fmt::format(
      "a rank is bound to {} of its node's {} cores, but needs {}: one for each device and one for MPI; "
      "start it with `mpirun --bind-to none`, or `srun --cpus-per-task={}`",
      cores.bound, cores.available, devices + 1, devices + 1);
}

}  // namespace hyfft
