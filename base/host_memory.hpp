// How much memory the host has.
#pragma once

#include <filesystem>
#include <hyfft/types.hpp>
#include <string>
#include <vector>

namespace hyfft {

/// The memory of the machine or of a control group, which all of its processes share.
struct MemoryLimit {
  std::string identity;  ///< on this machine
  Index free;
  Index capacity;  ///< with the machine's swap
};

/// What Linux says of the machine, and of the control groups in which Slurm or a container holds this
/// process.
class HostMemory {
 public:
  /// `root` is the folder that holds `proc` and `sys`.
  explicit HostMemory(std::filesystem::path root);

  [[nodiscard]] std::vector<MemoryLimit> limits() const;
  /// What the process can take without swapping or being killed.
  [[nodiscard]] Index free_bytes() const;

 private:
  /// One that has a limit.
  struct Group {
    std::string identity;
    Index limit;
    std::filesystem::path usage;
    const char* cache_prefix;  // of the keys in memory.stat
  };

  std::filesystem::path root_;
  std::vector<Group> groups_;
};

const HostMemory& this_hosts_memory();

/// What `ulimit -v` and `ulimit -d` leave to this process. With neither, it costs next to nothing.
Index free_address_space();
void require_address_space(Index bytes);

/// The least that any of those limits leaves.
Index free_host_bytes();

/// With its swap.
Index total_host_bytes();

}  // namespace hyfft
