// Finding devices and opening parts on them.
#pragma once

#include <hyfft/types.hpp>
#include <string>
#include <vector>

#include "kernels/device/part.hpp"

namespace hyfft {

struct Gpu {
  std::string name;
  std::string uuid;
  Index memory_bytes = 0;
  std::vector<int> peers;  ///< the ordinals whose memory its kernels can be given access to
  std::string pci_address{};
};

struct Gpus {
  std::vector<Gpu> visible;  ///< by ordinal
  std::string why_none;
};

/// Looks once per process, and makes no CUDA context. Throws if CUDA was initialised before a fork.
const Gpus& find_gpus();

/// Whether this process was forked from one in which hyfft had found GPUs. It must then not call CUDA.
[[nodiscard]] bool is_cuda_inherited();
void require_uninherited_cuda();

/// Throws if that is more parts than a rank may have.
void check_part_count(std::size_t parts);

/// Throws unless the devices exist, are all of one kind and are not too many.
void check_devices(const std::vector<Device>& devices);

/// See `cuda::graph_lifetime`.
std::weak_ptr<void> find_graph_lifetime(Stream stream);

/// Makes a GPU this thread's current one for good, as `cudaSetDevice` does.
void make_gpu_current(Device gpu);

/// One part for each entry of `devices`.
Parts open_parts(const std::vector<Device>& devices);

}  // namespace hyfft
