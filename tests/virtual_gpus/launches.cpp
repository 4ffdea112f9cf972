#include "tests/virtual_gpus/launches.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>

#include "tests/virtual_gpus/access.hpp"
#include "tests/virtual_gpus/graphs.hpp"
#include "tests/virtual_gpus/immortal.hpp"
#include "tests/virtual_gpus/rules.hpp"
#include "tests/virtual_gpus/streams.hpp"

namespace virtual_gpus {
namespace {

struct ListedKernel {
  std::vector<std::string> words;
  Binder binder;
};

auto& listed_kernels = make_immortal<std::vector<ListedKernel>>();

struct RegisteredKernel {
  const char* mangled_name;
  std::string name{};
  Binder binder{};
  std::set<const Context*> loaded_in{};
};

/// By their functions on the host.
auto& registered_kernels = make_immortal<std::map<const void*, RegisteredKernel>>();

struct Configuration {
  dim3 blocks;
  dim3 threads;
  cudaStream_t stream = nullptr;
  bool starts_early = false;
};

thread_local std::optional<Configuration> pushed;  // by <<< >>>

std::string demangle(const char* mangled) {
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr),
                                                    std::free);
  std::string name = text ? text.get() : mangled;
  for (const char* of_one_file : {"::(anonymous namespace)", "::file_"}) {
    for (std::size_t at = 0; (at = name.find(of_one_file)) != std::string::npos;)
      name.erase(at, name.find("::", at + 2) - at);
  }
  return name;
}

std::string without_parameters(const std::string& name) { return name.substr(0, name.find('(')) + '('; }

// CUDA loads a kernel into a context at its first use there, and may wait for all of the context's work then.
RegisteredKernel& load(const void* function) {
  const auto found = registered_kernels.find(function);
  require(found != registered_kernels.end(), cudaErrorInvalidDeviceFunction);
  if (found->second.loaded_in.insert(&current_context()).second) synchronize(current_context());
  return found->second;
}

Operation bind(const void* function, dim3 blocks, dim3 threads, void** arguments) {
  check_grid(blocks, threads);
  RegisteredKernel& kernel = load(function);
  if (!kernel.binder) {
    if (listed_kernels.empty()) list_all_kernels();
    kernel.name = without_parameters(demangle(kernel.mangled_name));
    const auto listed = std::ranges::find_if(listed_kernels, [&](const ListedKernel& candidate) {
      return std::ranges::all_of(candidate.words, [&](const std::string& word) {
        return kernel.name.find(word) != std::string::npos;
      });
    });
    enforce(listed != listed_kernels.end(), "list {}) in tests/virtual_gpus/kernels/kernels.cpp",
            kernel.name);
    kernel.binder = listed->binder;
    kernel.name += ')';
  }
  return as_kernel(current_context(), kernel.name, kernel.binder(blocks, threads, arguments));
}

cudaError_t launch(const void* function, const Configuration& configuration, void** arguments) {
  return runtime_call([&] {
    const auto stream = find_stream_for_launch(configuration.stream);
    if (configuration.starts_early) check_early_start(*stream->context);
    enqueue(*stream, bind(function, configuration.blocks, configuration.threads, arguments));
  });
}

}  // namespace

void list_kernel(std::vector<std::string> words, Binder binder) {
  listed_kernels.push_back({std::move(words), std::move(binder)});
}

// The type reads `Type<&name>`, or `Type<&(void name<...>(parameters))>` for a template.
std::string kernel_name_in(const char* mangled_type) {
  const std::string type = demangle(mangled_type);
  const std::size_t first = type.find_first_not_of("&(", type.find('&'));
  return without_parameters(type.substr(first, type.size() - 1 - first));
}

void check_grid(dim3 blocks, dim3 threads) {
  require(std::min({blocks.x, blocks.y, blocks.z}) > 0 && blocks.x < 1U << 31 &&
              std::max(blocks.y, blocks.z) < 1U << 16,
          cudaErrorInvalidConfiguration);
  require(threads.x > 0 && threads.x <= 1024, cudaErrorInvalidConfiguration);
  require(threads.y == 1 && threads.z == 1, cudaErrorNotSupported);
}

void check_early_start(const Context& context) {
  enforce(context.gpu.architecture() >= 90, "an early start needs Hopper or later");
}

}  // namespace virtual_gpus

using namespace virtual_gpus;

cudaError_t cudaLaunchKernel(const void* function, dim3 blocks, dim3 threads, void** arguments,
                             std::size_t /*shared_bytes*/, cudaStream_t stream) {
  return launch(function, {blocks, threads, stream}, arguments);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* configuration, const void* function,
                                void** arguments) {
  const bool starts_early =
      std::ranges::count(std::span(configuration->attrs, configuration->numAttrs),
                         cudaLaunchAttributeProgrammaticStreamSerialization, &cudaLaunchAttribute::id) > 0;
  return launch(function,
                {configuration->gridDim, configuration->blockDim, configuration->stream, starts_early},
                arguments);
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   std::size_t count, const cudaKernelNodeParams* kernel) {
  return runtime_call([&] {
    *node = find_graph(graph)->add(
        {.operation = bind(kernel->func, kernel->gridDim, kernel->blockDim, kernel->kernelParams),
         .is_kernel = true},
        {after, count});
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return runtime_call([&] {
    // CUB insists on an architecture that it was compiled for, and lists those in its kernels' names.
    const std::string name = demangle(load(function).mangled_name);
    const std::size_t listed = name.find("_SM_");
    *attributes = {};
    attributes->ptxVersion = listed == std::string::npos ? current_context().gpu.architecture()
                                                         : std::stoi(name.substr(listed + 4)) / 10;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function,
                                                                   int /*threads*/,
                                                                   std::size_t /*shared_bytes*/,
                                                                   unsigned /*flags*/) {
  return runtime_call([&] {
    load(function);
    *blocks = 1;
  });
}

// What the code that nvcc writes calls. Parameters that are not needed here are left out at the end.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

void** __cudaRegisterFatBinary() {
  static void* binary = nullptr;
  return &binary;
}
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
void __cudaRegisterVar() {}
void __cudaInitModule() {}

void __cudaRegisterFunction(void** /*binary*/, const char* function, char* /*on_device*/, const char* name) {
  registered_kernels.try_emplace(function, RegisteredKernel{name});
}

unsigned __cudaPushCallConfiguration(dim3 blocks, dim3 threads, std::size_t /*shared_bytes*/,
                                     cudaStream_t stream) {
  pushed = Configuration{blocks, threads, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* blocks, dim3* threads, std::size_t* shared_bytes,
                                       cudaStream_t* stream) {
  *blocks = pushed.value().blocks;
  *threads = pushed.value().threads;
  *shared_bytes = 0;
  *stream = pushed.value().stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* function) {
  *kernel = function;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 blocks, dim3 threads, void** arguments,
                               std::size_t /*shared_bytes*/, cudaStream_t stream) {
  return launch(kernel, {blocks, threads, stream}, arguments);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
