// How much memory the host has.
#pragma once

#include <filesystem>
#include <hyfft/types.hpp>
#include <string>
#include <vector>

namespace hyfft {

/// The memory of the machine or of a control group, which all of its processes share.
struct MemoryLimit {
  std::string identity;  ///< unique on this machine
  Index free;
  Index capacity;  ///< including the machine's swap
};

/// Reads the memory limits of the machine, and of the control groups in which Slurm or a container has put
/// this process.
class HostMemory {
 public:
  /// `root` is the folder that holds `proc` and `sys`.
  explicit HostMemory(std::filesystem::path root);

  [[nodiscard]] std::vector<MemoryLimit> limits() const;
  /// The bytes that the process can allocate without swapping or being killed.
  [[nodiscard]] Index free_bytes() const;

 private:
  /// A control group that has a memory limit.
  struct ControlGroup {
    std::string identity;
    Index limit;
    std::filesystem::path usage;
    const char* cache_prefix;  // of the keys in memory.stat
  };

  std::filesystem::path root_;
  std::vector<ControlGroup> groups_;
};

const HostMemory& this_hosts_memory();

/// The bytes that `ulimit -v` and `ulimit -d` leave to this process. If neither is set, the call is very
/// cheap.
Index free_address_space();
void require_address_space(Index bytes);

/// The bytes that are free under all limits: the machine's, the control groups' and those of `ulimit`.
Index free_host_bytes();

/// The machine's memory, including its swap.
Index total_host_bytes();

}  // namespace hyfft
