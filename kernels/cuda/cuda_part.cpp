#include "kernels/cuda/cuda_part.hpp"

#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>

#include <bit>

#include "base/fail.hpp"
#include "base/host_memory.hpp"
#include "kernels/cuda/capture.hpp"
#include "kernels/cuda/check.hpp"
#include "kernels/cuda/cuda_queue.hpp"
#include "kernels/cuda/driver.hpp"
#include "kernels/cuda/graph.hpp"
#include "kernels/cuda/kernel_cache.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/device/devices.hpp"

// Destructors here ignore CUDA's status: they may run after a failure, or while the process exits.
namespace hyfft {
namespace {

using cuda::check;
using cuda::check_ipc;
using cuda::CudaEvent;
using cuda::CudaQueue;

class CudaAllocation final : public Allocation {
 public:
  using Release = cudaError_t (*)(void*);

  /// The object is made before its memory, so that nothing can throw while the memory has no owner.
  explicit CudaAllocation(Release release) : release_(release) {}
  ~CudaAllocation() override {
    if (pointer_ != nullptr) owning_context_.run([&] { release_(pointer_); });
  }

  void adopt(void* pointer) { pointer_ = pointer; }

 private:
  [[nodiscard]] std::byte* pointer() const override { return static_cast<std::byte*>(pointer_); }

  void* pointer_ = nullptr;
  Release release_;
  cuda::OwningContext owning_context_;
};

class CudaTransfer final : public Kernel {
 public:
  explicit CudaTransfer(Index bytes) : bytes_(static_cast<std::size_t>(bytes)) {}

  [[nodiscard]] bool uses_copy_engine() const override { return true; }
  void run(LaunchTarget target, const Operands& operands) override {
    void* to = operands.stores[0].pointer;
    check(operands.loads.empty() ? cuda::launch_zeroing(target, to, bytes_)
                                 : cuda::launch_copy(target, to, operands.loads[0].pointer, bytes_),
          "copying");
  }

 private:
  std::size_t bytes_;
};

class CudaStridedTransfer final : public Kernel {
 public:
  explicit CudaStridedTransfer(const TransferShape& shape) : shape_(shape) {}

  [[nodiscard]] bool uses_copy_engine() const override { return true; }
  void run(LaunchTarget target, const Operands& operands) override {
    constexpr Index max_pitch = (Index{1} << 31) - 1;  // `cudaDeviceProp::memPitch`
    std::byte* to = operands.stores[0].pointer;
    const std::byte* from = operands.loads[0].pointer;
    const auto [row_bytes, rows, load_pitch, store_pitch] = shape_;
    if (target.branch() == nullptr && load_pitch <= max_pitch && store_pitch <= max_pitch) {
      check(cudaMemcpy2DAsync(to, store_pitch, from, load_pitch, row_bytes, rows, cudaMemcpyDefault,
                              target.stream()),
            "copying");
      return;
    }
    for (Index row = 0; row < rows; ++row)
      check(cuda::launch_copy(target, to + row * store_pitch, from + row * load_pitch, row_bytes), "copying");
  }

 private:
  TransferShape shape_;
};

class CudaPart final : public Part {
 public:
  CudaPart(Device device, int number)
      : Part(device, number), context_(cuda::context_for(device.ordinal)), kernel_cache_(device.ordinal) {}

  [[nodiscard]] std::string pci_address() const override {
    return find_gpus().visible[device().ordinal].pci_address;
  }

  [[nodiscard]] Index free_bytes(Memory memory) const override {
    if (memory == Memory::pinned) return free_host_bytes();
    const cuda::RelaxedCapture relaxed;
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "asking for free memory");
    return static_cast<Index>(free);
  }

  [[nodiscard]] bool can_hold(const void* pointer) const override {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, pointer), "looking at a pointer");
    return attributes.type == cudaMemoryTypeManaged ||
           (attributes.type == cudaMemoryTypeDevice && attributes.device == device().ordinal);
  }

  // Each context has default streams of its own. The caller means those of the context that is current, if
  // that is on this GPU.
  [[nodiscard]] bool can_follow(Stream stream) const override {
    if (stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread)
      return cuda::current_context() == context_ || !cuda::is_current_on(device().ordinal);
    CUcontext context = nullptr;
    const CUresult status = HYFFT_DRIVER(cuStreamGetCtx)(stream, &context);
    if (status == CUDA_SUCCESS && context == context_) return true;
    if (status == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED) return true;  // `is_capturing` refuses it by name
    // The stream of a green context names another context, but takes this one's events.
    const Scope scope(*this);
    const CudaEvent probe(cudaEventDisableTiming);
    if (cudaEventRecord(probe.handle(), stream) == cudaSuccess) return true;
    cudaGetLastError();
    return false;
  }

  [[nodiscard]] std::unique_ptr<Queue> make_queue() const override {
    int lowest = 0;
    int highest = 0;
    check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "making a stream");
    return std::make_unique<CudaQueue>(highest);
  }
  [[nodiscard]] std::unique_ptr<Queue> make_callers_queue() const override {
    return std::make_unique<CudaQueue>();
  }
  [[nodiscard]] std::unique_ptr<Event> make_event(bool timed) const override {
    return std::make_unique<CudaEvent>(timed ? cudaEventDefault : cudaEventDisableTiming);
  }
  [[nodiscard]] std::unique_ptr<CallersGraphs> make_callers_graphs(bool has_barriers) const override {
    return cuda::make_callers_graphs(has_barriers);
  }
  [[nodiscard]] std::unique_ptr<GraphBuilder> make_graph_builder() const override {
    return cuda::make_graph_builder();
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_barrier(const barrier::Barrier& barrier) const override {
    return cuda::make_barrier(barrier);
  }

  // A driver that does not know the attribute counts as having no MPS, which is safe.
  [[nodiscard]] bool is_under_mps() const override {
    constexpr auto mps_enabled = static_cast<CUdevice_attribute>(133);  // cuda.h names it from CUDA 12.3 on
    CUdevice gpu = 0;
    check(HYFFT_DRIVER(cuDeviceGet)(&gpu, device().ordinal), "looking at a GPU");
    int is_enabled = 0;
    HYFFT_DRIVER(cuDeviceGetAttribute)(&is_enabled, mps_enabled, gpu);
    return is_enabled != 0;
  }

  [[nodiscard]] std::unique_ptr<Allocation> map_host_memory(std::span<std::byte> memory) const override {
    const cuda::RelaxedCapture relaxed;
    auto allocation = std::make_unique<CudaAllocation>(cudaHostUnregister);
    check_ipc(
        cudaHostRegister(memory.data(), memory.size(), cudaHostRegisterPortable | cudaHostRegisterMapped));
    allocation->adopt(memory.data());
    void* seen = nullptr;
    check_ipc(cudaHostGetDevicePointer(&seen, memory.data(), 0));
    if (seen != memory.data())
      fail("{} cannot use the host's addresses for pinned memory", name_of(device()));
    return allocation;
  }

  [[nodiscard]] std::unique_ptr<Allocation> open_memory(const IpcHandle& ipc_handle) const override {
    const cuda::RelaxedCapture relaxed;
    auto allocation = std::make_unique<CudaAllocation>(cudaIpcCloseMemHandle);
    void* pointer = nullptr;
    const cudaError_t status = cudaIpcOpenMemHandle(&pointer, std::bit_cast<cudaIpcMemHandle_t>(ipc_handle),
                                                    cudaIpcMemLazyEnablePeerAccess);
    if (status == cudaErrorPeerAccessUnsupported) {
      cudaGetLastError();  // clears it
      throw NoPeerAccess(fmt::format("{} has no peer access to another rank's GPU", name_of(device())));
    }
    check_ipc(status);
    allocation->adopt(pointer);
    return allocation;
  }

  [[nodiscard]] std::unique_ptr<Kernel> make_copy(const CopyShape& shape) const override {
    return cuda::make_copy(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_add(const AddShape& shape) const override {
    return cuda::make_add(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_pre_post_process(
      const PrePostProcessShape& shape) const override {
    return cuda::make_pre_post_process(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_twiddle(const TwiddleShape& shape) const override {
    return cuda::make_twiddle(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_multiply(const MultiplyShape& shape) const override {
    return cuda::make_multiply(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_solve(const SolveShape& shape) const override {
    return cuda::make_solve(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_spread(const MeshShape& shape) const override {
    return cuda::make_spread(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_gather(const MeshShape& shape) const override {
    return cuda::make_gather(shape);
  }
  [[nodiscard]] std::unique_ptr<pme::CellWriter> make_cell_writer() const override {
    return cuda::make_cell_writer();
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_transform(const TransformShape& shape) const override {
    if (cuda::is_stream_0_barred()) {  // cuFFT's planner uses it
      fail(
          "this plan needs cuFFT, which cannot plan while a blocking stream is capturing a CUDA graph; make "
          "the plan, or one call of this shape, before the capture begins");
    }
    const cuda::RelaxedCapture relaxed;
    return cuda::make_cufft_transform(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_own(const StepShape& shape,
                                                 const KernelChoice& choice) const override {
    return kernel_cache_.make(shape, choice);
  }
  void anticipate(const StepShape& shape, const KernelChoice& choice) const override {
    kernel_cache_.anticipate(shape, choice);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_transfer(Index bytes) const override {
    return std::make_unique<CudaTransfer>(bytes);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_strided_transfer(const TransferShape& shape) const override {
    return std::make_unique<CudaStridedTransfer>(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_square_sum(Element element, const Nest& box) const override {
    return cuda::make_square_sum(element, box);
  }

  // The driver has one lock for each context.
  [[nodiscard]] bool shares_thread_with(const Part& other) const override {
    return other.device() == device() && !uses_thread_per_part;
  }

 private:
  void begin_range(const char* name) const override { nvtxRangePushA(name); }
  void end_range() const override { nvtxRangePop(); }

  [[nodiscard]] void* enter() const override {
    CUcontext outer = cuda::current_context();
    if (cuda::id_of(context_) != context_id_) {
      fail(
          "{} has been reset, or its CUDA context destroyed, since this plan or field was made; make a new "
          "one",
          name_of(device()));
    }
    if (outer != context_ && !cuda::set_current_context(context_))
      fail("cannot make {} current", name_of(device()));
    return outer;
  }

  void leave(void* outer_context) const noexcept override {
    if (outer_context != context_) cuda::set_current_context(static_cast<CUcontext>(outer_context));
  }

  // Managed memory spills over into the host's.
  [[nodiscard]] Index capacity_bytes() const override {
    return find_gpus().visible[device().ordinal].memory_bytes + total_host_bytes();
  }

  [[nodiscard]] bool enable_access(const Part& peer) const override {
    return peer.device() == device() || cuda::enable_peer_access(static_cast<const CudaPart&>(peer).context_);
  }

  // The memory is not from a pool, because peers and MPI cannot count on reaching a pool's memory. Both map a
  // communication buffer in whole pages, and fail on a page that two allocations have shared.
  [[nodiscard]] std::unique_ptr<Allocation> try_allocate(Index bytes, Memory memory,
                                                         IpcHandle* ipc_handle) const override {
    const cuda::RelaxedCapture relaxed;
    const Index page = memory == Memory::comm_buffer ? Index{2} << 20 : 1;
    const bool is_pinned = memory == Memory::pinned;
    auto allocation = std::make_unique<CudaAllocation>(is_pinned ? cudaFreeHost : cudaFree);
    void* pointer = nullptr;
    const auto size = static_cast<std::size_t>(round_up(bytes, page));
    const cudaError_t status =
        is_pinned ? cudaHostAlloc(&pointer, size, cudaHostAllocPortable) : cudaMalloc(&pointer, size);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      return nullptr;
    }
    check(status, "allocating");
    allocation->adopt(pointer);
    if (!is_pinned) {  // all ones is NaN, should anything read it unwritten
      const std::unique_ptr<Queue> queue = make_queue();
      check(cudaMemsetAsync(pointer, 0xff, size, queue->stream()), "allocating");
      queue->synchronize();
    }
    if (ipc_handle != nullptr) {
      cudaIpcMemHandle_t handle{};
      check_ipc(cudaIpcGetMemHandle(&handle, pointer));
      *ipc_handle = std::bit_cast<IpcHandle>(handle);
    }
    return allocation;
  }

  CUcontext context_;
  std::optional<unsigned long long> context_id_ = cuda::id_of(context_);
  mutable cuda::KernelCache kernel_cache_;
};

Gpu describe_gpu(int ordinal, int count) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "listing the GPUs");
  Gpu gpu{properties.name, "", static_cast<Index>(properties.totalGlobalMem), {}};
  for (const char byte : properties.uuid.bytes)
    gpu.uuid += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  gpu.pci_address = fmt::format("{:04x}:{:02x}:{:02x}.0", properties.pciDomainID, properties.pciBusID,
                                properties.pciDeviceID);
  for (int peer = 0; peer < count; ++peer) {
    int can_access = 0;
    if (peer != ordinal) check(cudaDeviceCanAccessPeer(&can_access, ordinal, peer), "listing the GPUs");
    if (can_access != 0) gpu.peers.push_back(peer);
  }
  return gpu;
}

}  // namespace

Gpus list_cuda_gpus() {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    cudaGetLastError();
    return {{}, cudaGetErrorString(status)};
  }
  Gpus gpus;
  for (int ordinal = 0; ordinal < count; ++ordinal) gpus.visible.push_back(describe_gpu(ordinal, count));
  return gpus;
}

Parts open_cuda_parts(const std::vector<Device>& devices) {
  Parts parts;
  for (const Device device : devices) {
    parts.push_back(std::make_unique<CudaPart>(device, static_cast<int>(parts.size())));
  }
  return parts;
}

}  // namespace hyfft
