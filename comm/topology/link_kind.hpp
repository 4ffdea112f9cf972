// What joins two GPUs of a node, as NVML reports it.
#pragma once

#include <string>

namespace hyfft {

enum class LinkKind {
  same_device,
  nvlink,
  pcie_switch,  ///< PCIe, without passing through a CPU
  host_bridge,  ///< PCIe, through one CPU or two
  unknown,      ///< NVML is missing, or does not know these GPUs
};

/// Takes two PCI addresses, also of GPUs that CUDA hides from this process. It makes no CUDA context, and
/// asks about each pair once.
LinkKind find_link_kind(const std::string& from, const std::string& to);

/// Whether kernels should load and store over such a link. A CPU's host bridge forwards their small requests,
/// and loads above all, far more slowly than a copy engine's large ones.
constexpr bool suits_peer_stores(LinkKind kind) { return kind <= LinkKind::pcie_switch; }

const char* name_of(LinkKind kind);

}  // namespace hyfft
