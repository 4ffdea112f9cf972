// Settings that change how a transform is carried out, never what it computes beyond rounding.
#pragma once

#include <optional>
#include <string>

namespace hyfft {

/// How data moves between the GPUs of one node.
enum class Peer {
  automatic,  ///< `store` over NVLink and below a PCIe switch, `copy` elsewhere
  store,      ///< kernels store into the peer's memory, or load from it
  copy,       ///< in contiguous packed blocks, by the copy engines
  off,        ///< through pinned host memory or, between ranks, MPI
};

/// Which memory MPI sends from and receives into.
enum class MpiRoute {
  automatic,  ///< the first of the following that this MPI is known to handle
  direct,     ///< each GPU's own
  gateway,    ///< that of the rank's first GPU
  staged,     ///< pinned host memory
};

/// What carries data between ranks that do not share their communication buffers.
enum class Exchange {
  automatic,  ///< `p2p`
  p2p,        ///< MPI's sends and receives, each as soon as it is ready
  alltoall,   ///< one MPI all-to-all for each chunk
  nccl,       ///< one NCCL group for each chunk. It needs a GPU for each part, but no CUDA-aware MPI
};

/// Whose kernels transform on a GPU. cuFFT always serves the lengths and strides that hyfft's own do not.
enum class Kernels {
  automatic,  ///< hyfft's own where they pay
  own,        ///< hyfft's own wherever they apply
  cufft,
};

/// How much work goes into making a plan.
enum class Effort {
  instant,   ///< compiles nothing, and so uses cuFFT
  estimate,  ///< compiles kernels, but times nothing
  measure,   ///< times whole calls under the settings that are left open, and remembers the fastest
};

/// What is printed to stderr.
enum class Log { off, warn, info };

/// A field left unset takes the context's value, then its environment variable, then the default.
struct Options {
  /// HYFFT_STREAMS: streams per part, the caller's included; 1 to 32. The default, 0, lets the plan choose.
  std::optional<int> streams{};
  /// HYFFT_CHUNKS: how many chunks an exchange is cut into; 1 to 64. The default, 0, lets the plan choose.
  std::optional<int> chunks{};
  std::optional<Peer> peer{};           ///< HYFFT_PEER; default automatic
  std::optional<MpiRoute> mpi_route{};  ///< HYFFT_MPI_ROUTE; default automatic
  std::optional<double> timeout{};  ///< HYFFT_TIMEOUT: seconds that a call waits for a peer; default 0, off
  std::optional<std::string> trace{};      ///< HYFFT_TRACE: path of a timeline file; default empty, none
  std::optional<Log> log{};                ///< HYFFT_LOG; default warn
  std::optional<Kernels> kernels{};        ///< HYFFT_KERNELS; default automatic
  std::optional<Effort> effort{};          ///< HYFFT_EFFORT; default estimate
  std::optional<std::string> cache_dir{};  ///< HYFFT_CACHE_DIR: for kernels and tunings; empty is off
  /// HYFFT_IPC_RANKS: how many ranks of a node open each other's communication buffers. With 1, MPI carries
  /// all data between ranks. The default, 0, means all.
  std::optional<int> ipc_ranks{};
  std::optional<Exchange> exchange{};    ///< HYFFT_EXCHANGE; default automatic
  std::optional<std::string> machine{};  ///< HYFFT_MACHINE: a file for the cost model; empty is generic
  std::optional<double> tune_seconds{};  ///< HYFFT_TUNE_SECONDS: `measure`'s limit for a plan; default 30
  std::optional<bool> timings{};  ///< HYFFT_TIMINGS: calls time their steps, for `timings()`; default off
  /// HYFFT_GRAPH_EVENTS: a graph that captures a call gets two event nodes, which order its replays with the
  /// plan's other uses; default on. CUDA allows none in a conditional node's body, or a graph that a GPU
  /// launches.
  std::optional<bool> graph_events{};
  /// HYFFT_MPS_BARRIERS: ranks that share a GPU under MPS wait for each other on it; default off. It says
  /// that no client of MPS launches cooperative kernels.
  std::optional<bool> mps_barriers{};
};

}  // namespace hyfft
