#include "base/host_memory.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <string>
#include <utility>

#include "base/fail.hpp"
#include "base/fork.hpp"

namespace hyfft {
namespace {

namespace fs = std::filesystem;

constexpr Index unlimited = Index{1} << 62;

/// Reads the number that follows the word `key` in a file or, if there is no key, the one at its start.
std::optional<Index> read_number(const fs::path& path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  Index number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

// Uses the inode, since different control groups can have the same path in different containers.
std::string identify_group(const fs::path& folder) {
  struct statx status{};
  statx(AT_FDCWD, folder.c_str(), 0, STATX_INO, &status);
  return status.stx_ino == 0 ? folder.string() : fmt::format("group {}", status.stx_ino);
}

Index swap_bytes() {
  struct sysinfo system{};
  return sysinfo(&system) == 0 ? static_cast<Index>(system.totalswap * system.mem_unit) : 0;
}

}  // namespace

// A line is "0::GROUP" in version 2 of control groups, and "N:memory:GROUP" in version 1.
HostMemory::HostMemory(fs::path root) : root_(std::move(root)) {
  std::ifstream table(root_ / "proc/self/cgroup");
  for (std::string line; std::getline(table, line);) {
    const bool is_old = line.find(":memory:/") != std::string::npos;
    if (!is_old && !line.starts_with("0::/")) continue;
    const fs::path mount = root_ / (is_old ? "sys/fs/cgroup/memory" : "sys/fs/cgroup");
    for (fs::path group = line.substr(line.find('/') + 1);; group = group.parent_path()) {
      const Index limit =
          read_number(mount / group / (is_old ? "memory.limit_in_bytes" : "memory.max")).value_or(unlimited);
      if (limit < unlimited) {
        groups_.push_back({identify_group(mount / group), limit,
                           mount / group / (is_old ? "memory.usage_in_bytes" : "memory.current"),
                           is_old ? "total_" : ""});
      }
      if (!group.has_relative_path()) break;
    }
  }
}

std::vector<MemoryLimit> HostMemory::limits() const {
  const std::optional kibibytes = read_number(root_ / "proc/meminfo", "MemAvailable:");
  std::vector<MemoryLimit> limits{{"machine", kibibytes ? *kibibytes * 1024 : unlimited, total_host_bytes()}};
  for (const ControlGroup& group : groups_) {
    Index used = read_number(group.usage).value_or(0);
    for (const char* cache : {"active_file", "inactive_file"})  // page cache, which can be reclaimed
      used -= read_number(group.usage.parent_path() / "memory.stat", std::string(group.cache_prefix) + cache)
                  .value_or(0);
    limits.push_back(
        {group.identity, std::clamp<Index>(group.limit - used, 0, group.limit), group.limit + swap_bytes()});
  }
  return limits;
}

Index HostMemory::free_bytes() const { return std::ranges::min(limits(), {}, &MemoryLimit::free).free; }

const HostMemory& this_hosts_memory() {
  const ForkGuard guard;
  static const HostMemory& memory = *new HostMemory("/");  // never destroyed: static destructors may plan
  return memory;
}

Index free_address_space() {
  Index free = unlimited;
  for (const auto& [resource, key] : {std::pair(RLIMIT_AS, "VmSize:"), std::pair(RLIMIT_DATA, "VmData:")}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || std::cmp_greater_equal(limit.rlim_cur, unlimited)) continue;
    const Index used = read_number("/proc/self/status", key).value_or(0) * 1024;
    free = std::clamp<Index>(static_cast<Index>(limit.rlim_cur) - used, 0, free);
  }
  return free;
}

void require_address_space(Index bytes) {
  if (const Index free = free_address_space(); bytes > free) {
    fail(
        "out of memory on the host: {} bytes are needed and {} are free under `ulimit -v` or `ulimit -d`; "
        "raise that limit, or use more ranks or a smaller grid",
        bytes, free);
  }
}

Index free_host_bytes() { return std::min(this_hosts_memory().free_bytes(), free_address_space()); }

Index total_host_bytes() {
  struct sysinfo system{};
  return sysinfo(&system) == 0 ? static_cast<Index>((system.totalram + system.totalswap) * system.mem_unit)
                               : unlimited;
}

}  // namespace hyfft
