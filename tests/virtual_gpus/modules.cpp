// The modules of hyfft's own FFT kernel, whose launches the tests' emulator runs.
#include <algorithm>
#include <cstring>
#include <span>

#include "kernels/fft/device/parameters.hpp"
#include "tests/emulator/emulator.hpp"
#include "tests/virtual_gpus/access.hpp"
#include "tests/virtual_gpus/graphs.hpp"
#include "tests/virtual_gpus/handles.hpp"
#include "tests/virtual_gpus/launches.hpp"
#include "tests/virtual_gpus/streams.hpp"

using namespace virtual_gpus;

namespace {

namespace emulator = hyfft::test::emulator;

struct Module {
  const Context* context;
  emulator::Program program;
  int most_shared_bytes = 48 << 10;
  int most_cluster_blocks = 8;
};

using Modules = Handles<CUmodule, Module>;

/// A module has one function, and they share a handle.
std::shared_ptr<Module> module_of(CUfunction function) {
  return Modules::get().at(reinterpret_cast<CUmodule>(function));
}

/// `Shape` is a launch's or a kernel node's.
template <class Shape>
Operation bind_pass(CUfunction function, const Shape& shape, void** arguments) {
  const auto module = module_of(function);
  require(module->context == current_context_or_null(), cudaErrorInvalidResourceHandle);
  require(static_cast<int>(shape.sharedMemBytes) <= module->most_shared_bytes, cudaErrorInvalidValue);
  check_grid({shape.gridDimX, shape.gridDimY, shape.gridDimZ},
             {shape.blockDimX, shape.blockDimY, shape.blockDimZ});
  require(module->program.cluster_blocks <= module->most_cluster_blocks, cudaErrorInvalidClusterSize);
  const emulator::Grid grid{shape.gridDimX, static_cast<int>(shape.blockDimX), shape.sharedMemBytes};
  const auto parameters = std::make_shared<hyfft::fft::Parameters>();
  std::memcpy(static_cast<void*>(parameters.get()), arguments[0], module->program.parameter_bytes);
  return as_kernel(*module->context, "hyfft_pass",
                   done_at_once([grid, parameters, loaded = std::weak_ptr(module)] {
                     enforce(!loaded.expired(), "a kernel runs after its module was unloaded");
                     emulator::run(loaded.lock()->program, grid, parameters.get());
                   }));
}

}  // namespace

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return driver_call([&] {
    const Context* context = current_context_or_null();
    require(context != nullptr, cudaErrorDeviceUninitialized);
    const std::string code = static_cast<const char*>(image);
    // hyfft would answer an error by taking cuFFT, and no test would notice.
    enforce(code.starts_with(fmt::format("-arch=sm_{}\n", context->gpu.architecture())),
            "GPU {} is given code for another architecture", context->ordinal);
    synchronize(*context);
    *module = Modules::get().add(std::make_shared<Module>(Module{context, emulator::parse(code)}));
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return driver_call([&] {
    const Context* context = Modules::get().at(module)->context;
    synchronize(*context);
    Modules::get().remove(module);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* /*name*/) {
  *function = reinterpret_cast<CUfunction>(module);
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return driver_call([&] {
    constexpr int reserved_bytes = 1024;
    const auto module = module_of(function);
    if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
      require(module->context->gpu.architecture() >= 90, cudaErrorNotSupported);
      module->most_cluster_blocks = value != 0 ? 16 : 8;
      return;
    }
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, cudaErrorNotSupported);
    enforce(value <= module->context->gpu.shared_bytes() - reserved_bytes,
            "a kernel wants more shared memory than GPU {} has", module->context->ordinal);
    module->most_shared_bytes = value;
  });
}

CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction function,
                                      const CUlaunchConfig* /*configuration*/) {
  return driver_call([&] {
    const auto module = module_of(function);
    *clusters = module->program.cluster_blocks <= module->most_cluster_blocks ? 1 : 0;
  });
}

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* start,
                                const cuuint64_t* extents, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* /*steps*/, CUtensorMapInterleave /*interleave*/,
                                CUtensorMapSwizzle /*swizzle*/, CUtensorMapL2promotion /*promotion*/,
                                CUtensorMapFloatOOBfill /*fill*/) {
  return driver_call([&] {
    using List = std::vector<hyfft::Index>;
    emulator::encode_tensor_map(map, start, type == CU_TENSOR_MAP_DATA_TYPE_UINT32 ? 4 : 8,
                                List(extents, extents + rank), List(strides, strides + rank - 1),
                                List(box, box + rank));
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* configuration, CUfunction function, void** arguments,
                          void** /*extra*/) {
  return driver_call([&] {
    const auto stream = find_stream_for_launch(configuration->hStream);
    for (const CUlaunchAttribute& attribute : std::span(configuration->attrs, configuration->numAttrs)) {
      if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
        check_early_start(*stream->context);
    }
    enqueue(*stream, bind_pass(function, *configuration, arguments));
  });
}

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, std::size_t count,
                              const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return driver_call([&] {
    *node = find_graph(graph)->add(
        {.operation = bind_pass(kernel->func, *kernel, kernel->kernelParams), .is_kernel = true},
        {after, count});
  });
}
