#include "comm/topology/link_kind.hpp"

#include <map>
#include <mutex>
#include <utility>

#include "base/fork.hpp"
#include "base/shared_library.hpp"

namespace hyfft {
namespace {

/// NVML comes with the driver, but its header does not, so its few entry points and constants are declared
/// here. Each function returns 0 if it succeeds.
class Nvml {
 public:
  [[nodiscard]] LinkKind kind_of_link(const std::string& from, const std::string& to) const {
    constexpr int nvlink_capability = 2;  // NVML_P2P_CAPS_INDEX_NVLINK
    constexpr int is_supported = 0;       // NVML_P2P_STATUS_OK
    constexpr int through_a_cpu = 30;     // NVML_TOPOLOGY_HOSTBRIDGE
    Handle first = nullptr;
    Handle second = nullptr;
    if (!has_started_ || get_handle_(from.c_str(), &first) != 0 || get_handle_(to.c_str(), &second) != 0)
      return LinkKind::unknown;
    if (int status = 0;
        get_p2p_status_(first, second, nvlink_capability, &status) == 0 && status == is_supported)
      return LinkKind::nvlink;
    int level = 0;
    if (get_common_ancestor_(first, second, &level) != 0) return LinkKind::unknown;
    return level < through_a_cpu ? LinkKind::pcie_switch : LinkKind::host_bridge;
  }

 private:
  using Handle = struct OpaqueGpu*;
  using GetHandle = int(const char* pci_address, Handle*);
  using GetP2pStatus = int(Handle, Handle, int capability, int* status);
  using GetCommonAncestor = int(Handle, Handle, int* level);

  cuda::SharedLibrary library_{"libnvidia-ml.so.1"};
  GetHandle* get_handle_ = library_.find<GetHandle>("nvmlDeviceGetHandleByPciBusId_v2");
  GetP2pStatus* get_p2p_status_ = library_.find<GetP2pStatus>("nvmlDeviceGetP2PStatus");
  GetCommonAncestor* get_common_ancestor_ =
      library_.find<GetCommonAncestor>("nvmlDeviceGetTopologyCommonAncestor");
  bool has_started_ = library_.find<int()>("nvmlInit_v2")() == 0;
};

LinkKind ask_nvml(const std::string& from, const std::string& to) {
  try {
    static const Nvml& nvml = *new Nvml;  // like the library, it stays until the process ends
    return nvml.kind_of_link(from, to);
  } catch (const Error&) {  // a container may have been given CUDA without NVML
    return LinkKind::unknown;
  }
}

}  // namespace

LinkKind find_link_kind(const std::string& from, const std::string& to) {
  if (from == to) return LinkKind::same_device;
  const ForkGuard guard;
  static auto& known = *new std::map<std::pair<std::string, std::string>, LinkKind>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  auto found = known.find({from, to});
  if (found == known.end()) found = known.emplace(std::pair(from, to), ask_nvml(from, to)).first;
  return found->second;
}

const char* name_of(LinkKind kind) {
  switch (kind) {
    case LinkKind::same_device: return "same";
    case LinkKind::nvlink: return "nvlink";
    case LinkKind::pcie_switch: return "pcie_switch";
    case LinkKind::host_bridge: return "host_bridge";
    default: return "unknown";
  }
}

}  // namespace hyfft
