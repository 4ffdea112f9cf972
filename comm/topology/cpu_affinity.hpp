// Keeping a GPU's thread and its pinned memory on the cores nearest to it.
#pragma once

#include <functional>
#include <hyfft/types.hpp>

#include "comm/topology/topology.hpp"

namespace hyfft {

struct CpuAffinity {
  Processors processors{};  ///< those of the rank's that are nearest; none if they are all far
  bool is_worth_a_move = false;

  /// Binds this thread, which is one of hyfft's own, unless the user has said where OpenMP's threads go.
  /// It costs nothing if the thread was last drawn to this same object.
  void bind_this_thread() const;

  /// Runs `work` there and waits for it, so that the memory that it first touches lies there too.
  void run(const std::function<void()>& work) const;
};

/// For each GPU, by its PCI address.
std::vector<CpuAffinity> find_affinities(const std::vector<std::string>& pci_addresses,
                                         const Processors& given);

/// It looks once per process.
const CpuAffinity& affinity_of(Device device);

}  // namespace hyfft
