// Finds what the MPI library can do with GPU memory, and chooses the route of messages: direct, through a
// gateway GPU, or staged in pinned memory.
#pragma once

#include <hyfft/options.hpp>
#include <hyfft/types.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hyfft {

struct MpiAbilities {
  std::string library;
  /// Empty if the library has no way to say. It cannot be found by trying, because a send that fails crashes.
  std::optional<bool> is_cuda_aware;
  /// Whether it is known to accept memory of several GPUs from one process.
  bool takes_several_gpus = false;
  /// Whether TCP is known to be all that it has, between nodes and between the ranks of one node.
  bool uses_tcp_between_nodes = false;
  bool uses_tcp_within_node = false;

  [[nodiscard]] bool uses_tcp(bool spans_nodes) const {
    return spans_nodes ? uses_tcp_between_nodes : uses_tcp_within_node;
  }
};

/// Asks the MPI that is running, which need not be the one that hyfft was built with. MPI must be
/// initialised.
MpiAbilities find_mpi_abilities();

struct RouteChoice {
  MpiRoute route = MpiRoute::direct;
  std::string reason;
};

/// Why some links between the GPUs of this rank's node are not to be used. An empty text means that all may
/// be.
struct BarredLinks {
  std::string within_rank{};    ///< a link between this rank's own GPUs is off, or failed its test
  std::string between_ranks{};  ///< the same, between ranks that send each other messages
  std::string untested{};       ///< a link between ranks is untested; only `automatic` avoids it
};

/// Never returns `automatic`. Throws if the route or the transport that was asked for would crash, or could
/// use a link that is off or has failed its test. Given GPU memory, MPI and NCCL use any link that claims to
/// work.
RouteChoice choose_route(MpiRoute wanted, const BarredLinks& barred, const MpiAbilities& mpi,
                         const std::vector<Device>& devices, Exchange transport_kind = Exchange::p2p,
                         bool spans_nodes = false);

/// Returns whether `gpu` is the first GPU that this process has claimed. An MPI that accepts only one GPU in
/// a rank must get the same one from every plan.
bool claim_gpu_for_mpi(Device gpu);

/// Whether a value of UCX_TLS leaves UCX a way to copy GPU memory.
bool ucx_transports_include_cuda(std::string_view list);

/// The values of UCX_TLS and UCX_NET_DEVICES.
struct UcxSelection {
  std::string_view transports = "all";
  std::string_view devices = "all";

  /// Whether it leaves UCX a network card that reads and writes memory by itself.
  [[nodiscard]] bool allows_rdma() const;
  /// Whether it leaves UCX shared memory or CUDA IPC.
  [[nodiscard]] bool allows_shared_memory() const;
};

}  // namespace hyfft
