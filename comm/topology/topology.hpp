// Which of a node's GPUs and cores are this rank's.
#pragma once

#include <hyfft/types.hpp>
#include <optional>
#include <string>
#include <vector>

namespace hyfft {

/// The same in all processes of a node.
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

/// Those that the launcher gave this process.
Processors find_given_processors();

/// How many of its processors are a rank's to compute on, given those of each rank of its node, itself
/// included. A processor is shared evenly by the ranks that have it.
int share_processors(const Processors& mine, const std::vector<Processors>& of_node);

/// How many ranks the launcher says that it has started on this node, or 1.
int count_launched_ranks();

/// For each PCI address, those nearest to its device; all of them if hwloc does not know it.
std::vector<Processors> find_near_processors(const std::vector<std::string>& pci_addresses);

/// Parts on one device share the thread that feeds it.
int count_distinct(const std::vector<Device>& devices);

/// A warning, with its cure, if the launcher left too few cores for a thread to each device and one for MPI.
std::optional<std::string> warn_about_binding(Cores cores, int devices);

}  // namespace hyfft
