// Finds which of a node's GPUs and cores belong to this rank.
#pragma once

#include <hyfft/types.hpp>
#include <optional>
#include <string>
#include <vector>

namespace hyfft {

/// A text that is the same in all processes of a node.
std::string identify_node();
std::string host_name();

/// The GPUs of one rank, given the UUIDs that each rank of its node sees. Ranks that see the same GPUs, in
/// any order, share them out; where there are more ranks than GPUs, each gets one. Empty if it sees none.
std::vector<Device> share_gpus(const std::vector<std::vector<std::string>>& seen, int rank);

struct Cores {
  int bound = 0;      ///< that this process may run on
  int available = 0;  ///< on its node
};

Cores count_cores();

/// Hardware threads, by the operating system's numbers, in rising order.
using Processors = std::vector<int>;

/// The processors that the launcher gave this process.
Processors find_given_processors();

/// How many processors a rank may keep busy, given its own and those of every rank of its node, itself
/// included. A processor is shared evenly by the ranks that have it.
int share_processors(const Processors& mine, const std::vector<Processors>& of_node);

/// Those of the GPUs that this process sees, by ordinal.
std::vector<std::string> list_pci_addresses();

/// For each PCI address, the processors nearest to that device, or all processors if hwloc does not know it.
std::vector<Processors> find_near_processors(const std::vector<std::string>& pci_addresses);

/// The number of different devices, which is that of launch threads: parts on one device share one.
int count_distinct(const std::vector<Device>& devices);

/// A warning that says what to do, if the launcher left fewer cores than one for each device and one for MPI.
std::optional<std::string> warn_about_binding(Cores cores, int devices);

}  // namespace hyfft
