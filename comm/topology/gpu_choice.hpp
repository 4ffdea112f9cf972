// With one rank for each GPU, finds this rank's GPU before MPI starts, and so without asking the other ranks.
#pragma once

#include <hyfft/types.hpp>
#include <optional>
#include <string>
#include <vector>

#include "comm/topology/cpu_affinity.hpp"
#include "comm/topology/launcher.hpp"

namespace hyfft {

/// The GPU of a rank that sees GPUs at those PCI addresses. Nothing unless it sees only one, or one for each
/// rank of its node.
std::optional<Device> gpu_of_local_rank(const std::vector<std::string>& pci_addresses, LocalRanks ranks);

/// Chooses the GPU of this process in that way, and remembers it for `chosen_gpu`. It makes no CUDA context.
std::optional<Device> choose_gpu_of_process();
std::optional<Device> chosen_gpu();

/// A warning that says what to do, if the launcher has bound the rank to cores that are near other GPUs only.
/// `affinities` are by ordinal.
std::optional<std::string> warn_about_distance(Device gpu, const std::vector<CpuAffinity>& affinities);

}  // namespace hyfft
