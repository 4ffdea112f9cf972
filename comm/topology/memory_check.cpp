#include "comm/topology/memory_check.hpp"

#include <algorithm>
#include <map>
#include <string>

#include "base/fail.hpp"
#include "base/host_memory.hpp"
#include "comm/topology/topology.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft {
namespace {

/// What one or more ranks need of one memory: a node's, a control group's or a GPU's.
struct MemoryDemand {
  std::size_t memory;  // a hash that is the same in all ranks that share the memory
  Device device;
  Index needed;
  Index free;
  Index allowed;
  int ranks = 1;
};

bool is_of_host(const MemoryRequest& request) {
  return request.memory == Memory::pinned || request.part->device().kind == Device::Kind::host;
}

Index sum_on_host(const std::vector<MemoryRequest>& requests) {
  Index bytes = 0;
  for (const MemoryRequest& request : requests) bytes += is_of_host(request) ? request.bytes : 0;
  return bytes;
}

// The host's name keeps clones of a virtual machine apart.
std::vector<MemoryDemand> list_host_demands(Index bytes, Index MemoryLimit::* allowed) {
  std::vector<MemoryDemand> demands;
  if (bytes == 0) return demands;
  const std::string node = identify_node() + host_name();
  for (const MemoryLimit& limit : this_hosts_memory().limits()) {
    demands.push_back(
        {std::hash<std::string>()(node + limit.identity), Device::host(), bytes, limit.free, limit.*allowed});
  }
  return demands;
}

void add_gpu_demand(std::vector<MemoryDemand>& demands, const MemoryRequest& request) {
  const Device device = request.part->device();
  if (const auto known = std::ranges::find(demands, device, &MemoryDemand::device); known != demands.end()) {
    known->needed += request.bytes;
    return;
  }
  const Part::Scope scope(*request.part);
  const Index free = request.part->free_bytes(request.memory);
  demands.push_back({std::hash<std::string>()(find_gpus().visible[device.ordinal].uuid), device,
                     request.bytes, free, free});
}

// Collective. All ranks come to the same verdict.
void require_sums_to_fit(const Communicator& communicator, const std::vector<MemoryDemand>& mine) {
  std::map<std::size_t, MemoryDemand> sums;
  for (const std::vector<MemoryDemand>& theirs : communicator.gather_lists(mine)) {
    for (const MemoryDemand& demand : theirs) {
      const auto [entry, is_new] = sums.try_emplace(demand.memory, demand);
      if (is_new) continue;
      MemoryDemand& sum = entry->second;
      sum.needed += demand.needed;
      sum.free = std::min(sum.free, demand.free);
      sum.allowed = std::min(sum.allowed, demand.allowed);
      ++sum.ranks;
    }
  }
  for (const auto& [memory, sum] : sums) {
    if (sum.needed <= sum.allowed) continue;
    const bool is_host = sum.device.kind == Device::Kind::host;
    fail("out of memory on {}: {} bytes are needed and {} are free{}; use more {} or a smaller grid",
         is_host ? "the host" : name_of(sum.device), sum.needed, std::min(sum.free, sum.allowed),
         sum.ranks > 1 ? fmt::format(", for the {} ranks that share it", sum.ranks) : "",
         is_host ? "nodes" : "devices");
  }
}

}  // namespace

void require_room_for_all(const Communicator& communicator, const std::vector<MemoryRequest>& requests) {
  communicator.agree_on_errors();  // by now, the other ranks have freed what they had before this call
  const Index host_bytes = sum_on_host(requests);
  require_address_space(host_bytes);
  std::vector<MemoryDemand> demands = list_host_demands(host_bytes, &MemoryLimit::free);
  for (const MemoryRequest& request : requests) {
    if (request.bytes > 0 && !is_of_host(request)) add_gpu_demand(demands, request);
  }
  require_sums_to_fit(communicator, demands);
}

void require_capacity_for_all(const Communicator& communicator, const std::vector<MemoryRequest>& requests) {
  for (const MemoryRequest& request : requests) request.part->require_capacity(request.bytes);
  require_sums_to_fit(communicator, list_host_demands(sum_on_host(requests), &MemoryLimit::capacity));
}

}  // namespace hyfft
