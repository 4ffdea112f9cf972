// What this MPI can do with GPU memory, and so where its communication buffers go.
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
  /// Nothing if the library has no way to say. A trial send is no test, because it crashes.
  std::optional<bool> is_cuda_aware;
  /// Known to take memory of several GPUs from one process.
  bool takes_several_gpus = false;
};

/// Asks the MPI that is running, which need not be the one that hyfft was built with. MPI is initialised.
MpiAbilities find_mpi_abilities();

struct RouteChoice {
  MpiRoute route = MpiRoute::direct;
  std::string reason;
};

/// Why some links between the GPUs of this rank's node are not to be used. An empty text means that all may
/// be.
struct BarredLinks {
  std::string within_rank{};    ///< one between this rank's own GPUs is off, or has failed its test
  std::string between_ranks{};  ///< the same, between ranks that send each other messages
  std::string untested{};       ///< one of those could not be tested. Only `automatic` keeps off it
};

/// Never `automatic`. Throws if the route or the transport that was asked for would crash, or could use a
/// link that is off or has failed. MPI and NCCL take any link that claims to work, if they are given GPU
/// memory.
RouteChoice choose_route(MpiRoute wanted, const BarredLinks& barred, const MpiAbilities& mpi,
                         const std::vector<Device>& devices, Exchange transport_kind = Exchange::p2p);

/// Whether that is the first GPU for which this process has asked. An MPI that takes one GPU in a rank must
/// get the same one from every plan.
bool claim_gpu_for_mpi(Device gpu);

/// Whether a value of UCX_TLS leaves UCX a way to copy GPU memory.
bool ucx_transports_include_cuda(std::string_view list);

}  // namespace hyfft
