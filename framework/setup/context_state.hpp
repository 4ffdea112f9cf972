// The state behind a Context.
#pragma once

#include <functional>
#include <hyfft/context.hpp>
#include <string>
#include <vector>

#include "comm/bootstrap/communicator.hpp"
#include "comm/topology/topology.hpp"
#include "framework/model/hardware.hpp"
#include "framework/setup/ipc_group_view.hpp"
#include "framework/setup/settings.hpp"

namespace hyfft::detail {

struct ContextState {
  Communicator communicator;
  NodeInfo node_info{};
  Options options{};
  std::vector<Device> devices{};
  Settings settings{};
  std::vector<int> parts_per_rank{};
  Cores cores{};
  std::vector<std::string> warnings{};  ///< of all ranks, each once
  /// Set by `Context::imagine`. The devices are then those of all nodes, and `parts_per_rank` is by node.
  std::optional<model::Hardware> described{};

  static const ContextState& of(const Context& context) { return *context.state_; }
  /// Throws if the context is imagined.
  static const ContextState& of_real(const Context& context);
};

/// The timeout is needed before the ranks can communicate. Bad options give 0 here, and are reported once the
/// ranks can agree on the error.
double find_timeout(const std::function<Options()>& options) noexcept;

/// Collective. The text of `Context::report`.
std::string write_report(const ContextState& context);

}  // namespace hyfft::detail
