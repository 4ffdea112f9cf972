#include "kernels/cuda/driver.hpp"

#include "base/fail.hpp"
#include "kernels/cuda/graph.hpp"

namespace hyfft::cuda {
namespace {

/// `Launch` is the driver's description of a launch, or of a graph's node.
template <class Launch>
Launch with_shape(const Grid& grid) {
  Launch launch{};
  launch.gridDimX = grid.blocks;
  launch.blockDimX = grid.threads;
  launch.gridDimY = launch.gridDimZ = launch.blockDimY = launch.blockDimZ = 1;
  launch.sharedMemBytes = grid.shared_bytes;
  return launch;
}

}  // namespace

const SharedLibrary& driver() {
  static const SharedLibrary& library =
      *new SharedLibrary("libcuda.so.1");  // destructors use it to the very end
  return library;
}

void check(CUresult status, const char* doing) {
  if (status == CUDA_SUCCESS) return;
  const char* text = "unknown error";
  HYFFT_DRIVER(cuGetErrorString)(status, &text);
  fail("CUDA failed while {}: {}", doing, text);
}

CUcontext current_context() {
  CUcontext context = nullptr;
  HYFFT_DRIVER(cuCtxGetCurrent)(&context);
  return context;
}

bool set_current_context(CUcontext context) { return HYFFT_DRIVER(cuCtxSetCurrent)(context) == CUDA_SUCCESS; }

std::optional<unsigned long long> id_of(CUcontext context) {
  unsigned long long id = 0;
  if (HYFFT_DRIVER(cuCtxGetId)(context, &id) != CUDA_SUCCESS) return std::nullopt;
  return id;
}

void RelaxedCapture::exchange() { HYFFT_DRIVER(cuThreadExchangeStreamCaptureMode)(&other_mode_); }

bool is_current_on(int ordinal) {
  CUdevice wanted = 0;
  check(HYFFT_DRIVER(cuDeviceGet)(&wanted, ordinal), "opening a GPU");
  CUcontext context = current_context();
  CUdevice current = 0;
  return context != nullptr && id_of(context) && HYFFT_DRIVER(cuCtxGetDevice)(&current) == CUDA_SUCCESS &&
         current == wanted;
}

CUcontext context_for(int ordinal) {
  if (is_current_on(ordinal)) return current_context();
  // Never released: like the runtime, hyfft keeps a primary context until the process ends.
  const RelaxedCapture relaxed;
  CUdevice device = 0;
  CUcontext context = nullptr;
  check(HYFFT_DRIVER(cuDeviceGet)(&device, ordinal), "opening a GPU");
  check(HYFFT_DRIVER(cuDevicePrimaryCtxRetain)(&context, device), "opening a GPU");
  return context;
}

bool enable_peer_access(CUcontext peer) {
  const RelaxedCapture relaxed;
  const CUresult status = HYFFT_DRIVER(cuCtxEnablePeerAccess)(peer, 0);
  return status == CUDA_SUCCESS || status == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
}

Module::Module(const std::string& code, const char* name, const Grid& grid)
    : module_(nullptr,
              [owning_context = OwningContext()](CUmodule module) {
                owning_context.run([&] { HYFFT_DRIVER(cuModuleUnload)(module); });
              }),
      grid_(grid) {
  const RelaxedCapture relaxed;
  CUmodule module = nullptr;
  check(HYFFT_DRIVER(cuModuleLoadData)(&module, code.data()), "loading a kernel");
  module_.reset(module);
  check(HYFFT_DRIVER(cuModuleGetFunction)(&function_, module, name), "loading a kernel");
  const auto set = [&](CUfunction_attribute attribute, unsigned value) {
    check(HYFFT_DRIVER(cuFuncSetAttribute)(function_, attribute, static_cast<int>(value)),
          "loading a kernel");
  };
  set(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, grid.shared_bytes);
  if (grid.cluster_blocks > 1) set(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
}

bool Module::fits() const {
  if (grid_.cluster_blocks == 1) return true;
  const auto launch = with_shape<CUlaunchConfig>(grid_);
  int clusters = 0;
  return HYFFT_DRIVER(cuOccupancyMaxActiveClusters)(&clusters, function_, &launch) == CUDA_SUCCESS &&
         clusters > 0;
}

void Module::launch(LaunchTarget target, void* argument, bool may_start_early) const {
  if (GraphBranch* branch = target.branch()) {
    auto node = with_shape<CUDA_KERNEL_NODE_PARAMS>(grid_);
    node.func = function_;
    node.kernelParams = &argument;
    branch->add_kernel(node, may_start_early ? Start::early : Start::in_order);
    return;
  }
  CUlaunchAttribute early{};
  early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early.value.programmaticStreamSerializationAllowed = 1;
  auto launch = with_shape<CUlaunchConfig>(grid_);
  launch.hStream = target.stream();
  launch.attrs = &early;
  launch.numAttrs = may_start_early ? 1 : 0;
  check(HYFFT_DRIVER(cuLaunchKernelEx)(&launch, function_, &argument, nullptr), "launching a transform");
}

}  // namespace hyfft::cuda
