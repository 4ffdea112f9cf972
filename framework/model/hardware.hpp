// What the cost model knows of a machine, and the file that describes one.
#pragma once

#include <string>
#include <string_view>

namespace hyfft::model {

constexpr int max_gpus = 16384;

/// Whose memory an MPI library takes, besides the host's.
enum class CudaAwareMpi { no, one_gpu, several_gpus };

/// In bytes and seconds. A link's rate is that of one direction. The defaults are the generic machine: a node
/// with NVLink, and a 200 Gb/s port for each GPU.
struct Hardware {
  int nodes = 1;
  int gpus_per_node = 4;
  bool is_one_gpu = false;  ///< whether those GPUs are really parts of a single GPU

  int cards_per_node = 1;  ///< network cards, which share `network_rate` evenly
  int cards_per_rank = 1;  ///< the most that MPI uses for one rank

  // Only a prediction reads these three. A real plan finds them out for itself.
  int ranks_per_node = 1;
  CudaAwareMpi cuda_aware_mpi = CudaAwareMpi::several_gpus;
  bool peer_stores_pay = true;  ///< as over NVLink or one PCIe switch; otherwise copy engines move the data

  double memory_bytes = 80e9;
  double memory_rate = 3e12;  ///< loads and stores together
  double cache_bytes = 32e6;
  double cache_rate = 5e12;
  double peer_rate = 300e9;     ///< of one GPU, to all its peers; 0 without peer access
  double host_rate = 50e9;      ///< of one GPU, to host memory or the network
  double network_rate = 100e9;  ///< of one node; 0 without a network

  bool messages_take_peer_link = false;  ///< and not the host link. No file sets it

  // The time of a transform along one axis, over that of a copy at `memory_rate`. These are an H200's.
  double pass_ratio = 1.1;
  double ragged_ratio = 1.37;  ///< if its rows do not fill whole lines of memory

  double kernel_seconds = 1.5e-6;  ///< the least that a kernel takes a GPU
  double launch_seconds = 2.5e-6;  ///< of a host thread
  double event_seconds = 0.3e-6;   ///< of a host thread, to enqueue a record or a wait
  double wait_seconds = 2e-6;      ///< from the end of a kernel until another stream goes on
  double message_seconds = 4e-6;   ///< of the thread that calls MPI, for a send or a receive
  double network_seconds = 5e-6;   ///< of a small message, from GPU to GPU

  // A small call with no messages is one CUDA graph for all parts of a rank. These are of Hopper GPUs.
  double graph_seconds = 2e-6;         ///< of the host thread, to launch that graph
  double graph_part_seconds = 2.5e-6;  ///< and in addition for each part
  double barrier_seconds = 5.5e-6;     ///< of the kernel in which a part waits for other ranks of its node
};

/// The generic machine when CUDA-aware MPI carries data between the GPUs of one node. It copies over the same
/// peer link that the kernels use, but each message costs more.
constexpr Hardware one_generic_node{.host_rate = Hardware{}.peer_rate,
                                    .network_rate = Hardware{}.gpus_per_node * Hardware{}.peer_rate,
                                    .messages_take_peer_link = true,
                                    .message_seconds = 5e-6};

/// Both throw an Error that names the key, the value and what is valid.
Hardware parse_hardware(std::string_view json);
Hardware read_hardware(const std::string& path);

/// It writes a temporary file and renames it, so that a failure leaves an earlier file as it was.
void write_hardware(const std::string& path, const Hardware& hardware, const std::string& name,
                    const std::string& source);

}  // namespace hyfft::model
