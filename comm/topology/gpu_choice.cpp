#include "comm/topology/gpu_choice.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <tuple>

#include "comm/topology/topology.hpp"

namespace hyfft {
namespace {

std::atomic<int> chosen_ordinal = -1;

}  // namespace

// Launchers give rising ranks rising cores, so the GPUs are taken in the order of their nearest cores. That
// order is the same on all ranks. If each rank went by its own cores, two that lie side by side could take
// the same GPU and leave another idle.
std::optional<Device> gpu_of_local_rank(const std::vector<std::string>& pci_addresses, LocalRanks ranks) {
  if (pci_addresses.size() == 1) return Device::cuda(0);
  if (std::ssize(pci_addresses) != ranks.count) return std::nullopt;
  const std::vector<Processors> near = find_near_processors(pci_addresses);
  std::vector<int> ordinals(pci_addresses.size());
  std::iota(ordinals.begin(), ordinals.end(), 0);
  std::ranges::sort(ordinals, {}, [&](int gpu) { return std::tuple(near[gpu], pci_addresses[gpu], gpu); });
  return Device::cuda(ordinals[ranks.mine]);
}

std::optional<Device> choose_gpu_of_process() {
  const std::optional<LocalRanks> ranks = find_local_ranks();
  if (!ranks) return std::nullopt;
  const std::optional<Device> gpu = gpu_of_local_rank(list_pci_addresses(), *ranks);
  if (gpu) chosen_ordinal = gpu->ordinal;
  return gpu;
}

std::optional<Device> chosen_gpu() {
  if (chosen_ordinal < 0) return std::nullopt;
  return Device::cuda(chosen_ordinal);
}

std::optional<std::string> warn_about_distance(Device gpu, const std::vector<CpuAffinity>& affinities) {
  const auto is_far = [](const CpuAffinity& affinity) { return affinity.processors.empty(); };
  if (!is_far(affinities[gpu.ordinal]) || std::ranges::all_of(affinities, is_far)) return std::nullopt;
  return "a rank is bound to cores that are far from its GPU; spread a node's ranks over its cores in order, "
         "as `srun --distribution=block:block --cpus-per-task` does, or start them with `mpirun --bind-to "
         "none`";
}

}  // namespace hyfft
