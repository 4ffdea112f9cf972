// Keeps a GPU's launch thread and its pinned memory on the cores nearest to that GPU.
#pragma once

#include <functional>
#include <hyfft/types.hpp>

#include "comm/topology/topology.hpp"

namespace hyfft {

struct CpuAffinity {
  Processors processors{};  ///< the rank's processors that are near the GPU; there may be none
  bool is_worth_a_move = false;

  /// Binds this thread, which must be one of hyfft's own, unless the user has set OpenMP's affinity. It costs
  /// nothing if the thread was last bound by this same object.
  void bind_this_thread() const;

  /// Runs `work` on those processors and waits for it, so that first touch puts its memory on their NUMA
  /// node.
  void run(const std::function<void()>& work) const;
};

/// The affinity of each GPU, given its PCI address and the processors that this rank may use.
std::vector<CpuAffinity> find_affinities(const std::vector<std::string>& pci_addresses,
                                         const Processors& given);

/// By ordinal. The topology is read once in each process.
const std::vector<CpuAffinity>& affinities_of_gpus();
const CpuAffinity& affinity_of(Device device);

}  // namespace hyfft
