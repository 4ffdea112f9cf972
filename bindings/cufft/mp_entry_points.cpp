// The functions of cuFFTMp that distribute a plan, and those for its descriptors. Given any other plan, the
// latter are the real cuFFT's.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>

#include "bindings/cufft/cufftMp.h"
#include "bindings/cufft/distributed_plan.hpp"
#include "bindings/cufft/entry_point.hpp"
#include "bindings/cufft/messages.hpp"

using namespace hyfft;
using namespace hyfft::cufft;

namespace {

PlanTable& table() { return PlanTable::of(HYFFT_CUFFT_MAJOR); }

/// Makes the plan a distributed one, if it is not yet, and changes it.
cufftResult distribute(cufftHandle plan, const std::function<void(DistributedPlan&)>& change) {
  const auto work = [&](PlanEntry& entry) {
    if (const char* function = entry.settings.foreign_function)
      throw Refusal(CUFFT_NOT_IMPLEMENTED, "hyfft's cuFFTMp has no {} for a distributed plan", function);
    if (!entry.executor) entry.executor = std::make_unique<DistributedPlan>();
    if (!entry.executor->is_distributed())
      throw Refusal(CUFFT_INVALID_PLAN, "the plan is already made for one GPU; create another");
    change(static_cast<DistributedPlan&>(*entry.executor));
  };
  return table().with_entry(plan, CUFFT_INVALID_VALUE, work).value_or(CUFFT_INVALID_PLAN);
}

/// For a plan that is distributed.
cufftResult use(cufftHandle plan, cufftResult failure,
                const std::function<void(DistributedPlan&, Stream)>& body) {
  const auto work = [&](const PlanEntry& entry) {
    body(static_cast<DistributedPlan&>(*entry.executor), entry.settings.stream);
  };
  return table().with_entry(plan, failure, work).value_or(CUFFT_INVALID_PLAN);
}

cufftResult lacks(const char* what) try {
  throw Refusal(CUFFT_NOT_IMPLEMENTED, "hyfft's cuFFTMp has no {}", what);
} catch (...) {
  return report_error(CUFFT_NOT_IMPLEMENTED);
}

Layout read_box(int rank, const long long* lower, const long long* upper, const long long* strides) {
  if (rank != 2 && rank != 3) throw Refusal(CUFFT_INVALID_VALUE, "the boxes have {} axes; give 2 or 3", rank);
  if (lower == nullptr || upper == nullptr || strides == nullptr)
    throw Refusal(CUFFT_INVALID_VALUE, "a box's bounds or strides are null");
  Layout layout{{{}, {1, 1, 1}}};
  std::copy_n(lower, rank, layout.box.lower.end() - rank);
  std::copy_n(upper, rank, layout.box.upper.end() - rank);
  std::copy_n(strides, rank, layout.strides.end() - rank);
  return layout;
}

void check_cuda(cudaError_t status, cufftResult code, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw Refusal(code, "CUDA failed while {}: {}", doing, cudaGetErrorString(status));
}

/// What `cufftXtMalloc` returns for a distributed plan.
struct Descriptor : cudaLibXtDesc {
  static inline char mark = 0;  ///< its address in `libDescriptor` tells these from cuFFT's

  static bool is_one(const cudaLibXtDesc* descriptor) {
    return descriptor != nullptr && descriptor->libDescriptor == &mark;
  }

  /// Throws unless it is one of these, with room for the plan's data.
  static Descriptor& of(void* pointer, const DistributedPlan& plan) {
    if (!is_one(static_cast<cudaLibXtDesc*>(pointer)))
      throw Refusal(CUFFT_INVALID_VALUE,
                    "a distributed plan needs a descriptor that cufftXtMalloc made for one");
    auto& descriptor = *static_cast<Descriptor*>(static_cast<cudaLibXtDesc*>(pointer));
    if (const auto bytes = static_cast<Index>(descriptor.memory.size[0]); bytes < plan.capacity())
      throw Refusal(CUFFT_INVALID_VALUE, "the descriptor has {} bytes, but the plan needs {}", bytes,
                    plan.capacity());
    return descriptor;
  }

  cudaXtDesc memory;
};

cufftResult execute(cufftHandle plan, std::optional<cufftType> type, cudaLibXtDesc* input,
                    cudaLibXtDesc* output, int sign) {
  return use(plan, CUFFT_EXEC_FAILED, [&](DistributedPlan& distributed, Stream stream) {
    const Descriptor& from = Descriptor::of(input, distributed);
    Descriptor& to = Descriptor::of(output, distributed);
    to.subFormat =
        distributed.execute({type, from.memory.data[0], to.memory.data[0], sign}, from.subFormat, stream);
  });
}

}  // namespace

// Distributing a plan

cufftResult cufftMpAttachComm(cufftHandle plan, cufftMpCommType type, void* communicator) {
  if (type != CUFFT_COMM_MPI) return lacks("communicators but those of CUFFT_COMM_MPI");
  return distribute(plan, [&](DistributedPlan& distributed) {
    if (communicator == nullptr)
      throw Refusal(CUFFT_INVALID_VALUE, "the pointer to the communicator is null");
    distributed.attach(*static_cast<MPI_Comm*>(communicator));
  });
}

cufftResult cufftXtSetDistribution(cufftHandle plan, int rank, const long long* input_lower,
                                   const long long* input_upper, const long long* output_lower,
                                   const long long* output_upper, const long long* input_strides,
                                   const long long* output_strides) {
  return distribute(plan, [&](DistributedPlan& distributed) {
    distributed.set_boxes(rank, read_box(rank, input_lower, input_upper, input_strides),
                          read_box(rank, output_lower, output_upper, output_strides));
  });
}

cufftResult cufftXtSetSubformatDefault(cufftHandle plan, cufftXtSubFormat forward, cufftXtSubFormat inverse) {
  return distribute(plan,
                    [&](DistributedPlan& distributed) { distributed.set_default_formats(forward, inverse); });
}

cufftResult cufftMpMakePlan2d(cufftHandle plan, int nx, int ny, cufftType type, void* communicator,
                              cufftMpCommType communicator_type, std::size_t* work_bytes) {
  const cufftResult status = cufftMpAttachComm(plan, communicator_type, communicator);
  return status == CUFFT_SUCCESS ? table().make(plan, {2, {1, nx, ny}, type}, work_bytes) : status;
}

cufftResult cufftMpMakePlan3d(cufftHandle plan, int nx, int ny, int nz, cufftType type, void* communicator,
                              cufftMpCommType communicator_type, std::size_t* work_bytes) {
  const cufftResult status = cufftMpAttachComm(plan, communicator_type, communicator);
  return status == CUFFT_SUCCESS ? table().make(plan, {3, {nx, ny, nz}, type}, work_bytes) : status;
}

cufftResult cufftMpMakePlanDecomposition(cufftHandle plan, int rank, int* n, const long long* input_lower,
                                         const long long* input_upper, const long long* input_strides,
                                         const long long* output_lower, const long long* output_upper,
                                         const long long* output_strides, cufftType type, void* communicator,
                                         cufftMpCommType communicator_type, std::size_t* work_bytes) {
  cufftResult status = cufftXtSetDistribution(plan, rank, input_lower, input_upper, output_lower,
                                              output_upper, input_strides, output_strides);
  if (status == CUFFT_SUCCESS) status = cufftMpAttachComm(plan, communicator_type, communicator);
  if (status != CUFFT_SUCCESS) return status;
  return table().make(plan, {rank, read_lengths(rank, n).value_or(Lengths{}), type}, work_bytes);
}

HYFFT_ENTRY(cufftGetSize, cufftHandle plan, std::size_t* work_bytes) {
  if (!table().is_distributed(plan)) return real_cufftGetSize(plan, work_bytes);
  if (work_bytes == nullptr) return CUFFT_INVALID_VALUE;
  *work_bytes = 0;
  return CUFFT_SUCCESS;
}

// Descriptors

HYFFT_ENTRY(cufftXtMalloc, cufftHandle plan, cudaLibXtDesc** result, cufftXtSubFormat format) {
  if (!table().is_distributed(plan)) return real_cufftXtMalloc(plan, result, format);
  return use(plan, CUFFT_ALLOC_FAILED, [&](const DistributedPlan& distributed, Stream /*stream*/) {
    if (result == nullptr) throw Refusal(CUFFT_INVALID_VALUE, "the pointer to the descriptor is null");
    // An empty box has memory too, since equal pointers are what makes a call in place.
    const auto bytes = std::max<std::size_t>({1, static_cast<std::size_t>(distributed.bytes(format)),
                                              static_cast<std::size_t>(distributed.capacity())});
    auto made = std::make_unique<Descriptor>();
    cudaXtDesc& memory = made->memory;
    check_cuda(cudaMalloc(&memory.data[0], bytes), CUFFT_ALLOC_FAILED, "allocating a descriptor");
    memory.version = made->version = CUDA_XT_DESCRIPTOR_VERSION + CUDART_VERSION;
    memory.nGPUs = 1;
    memory.GPUs[0] = distributed.device().ordinal;
    memory.size[0] = bytes;
    made->descriptor = &memory;
    made->library = LIB_FORMAT_CUFFT;
    made->subFormat = format;
    made->libDescriptor = &Descriptor::mark;
    *result = made.release();
  });
}

HYFFT_ENTRY(cufftXtFree, cudaLibXtDesc* descriptor) {
  if (!Descriptor::is_one(descriptor)) return real_cufftXtFree(descriptor);
  const std::unique_ptr<Descriptor> owner(static_cast<Descriptor*>(descriptor));
  return cudaFree(owner->memory.data[0]) == cudaSuccess ? CUFFT_SUCCESS : CUFFT_INTERNAL_ERROR;
}

HYFFT_ENTRY(cufftXtMemcpy, cufftHandle plan, void* to, void* from, cufftXtCopyType type) {
  if (!table().is_distributed(plan)) return real_cufftXtMemcpy(plan, to, from, type);
  if (type != CUFFT_COPY_HOST_TO_DEVICE && type != CUFFT_COPY_DEVICE_TO_HOST)
    return lacks("cufftXtMemcpy but between the host and a descriptor");
  return use(plan, CUFFT_INTERNAL_ERROR, [&](const DistributedPlan& distributed, Stream stream) {
    void*& device_side = type == CUFFT_COPY_HOST_TO_DEVICE ? to : from;
    const Descriptor& descriptor = Descriptor::of(device_side, distributed);
    const Index bytes = distributed.bytes(descriptor.subFormat);
    device_side = descriptor.memory.data[0];
    distributed.synchronize();
    if (bytes == 0) return;
    if (to == nullptr || from == nullptr) throw Refusal(CUFFT_INVALID_VALUE, "the host's array is null");
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), CUFFT_INVALID_VALUE, "copying");
    check_cuda(cudaStreamSynchronize(stream), CUFFT_INTERNAL_ERROR, "copying");
  });
}

HYFFT_ENTRY(cufftXtExecDescriptor, cufftHandle plan, cudaLibXtDesc* input, cudaLibXtDesc* output, int sign) {
  if (!table().is_distributed(plan)) return real_cufftXtExecDescriptor(plan, input, output, sign);
  return execute(plan, std::nullopt, input, output, sign);
}

HYFFT_ENTRY(cufftXtExecDescriptorC2C, cufftHandle plan, cudaLibXtDesc* input, cudaLibXtDesc* output,
            int sign) {
  if (!table().is_distributed(plan)) return real_cufftXtExecDescriptorC2C(plan, input, output, sign);
  return execute(plan, CUFFT_C2C, input, output, sign);
}

HYFFT_ENTRY(cufftXtExecDescriptorZ2Z, cufftHandle plan, cudaLibXtDesc* input, cudaLibXtDesc* output,
            int sign) {
  if (!table().is_distributed(plan)) return real_cufftXtExecDescriptorZ2Z(plan, input, output, sign);
  return execute(plan, CUFFT_Z2Z, input, output, sign);
}

#define HYFFT_REAL_DESCRIPTOR_ENTRY(type)                                                                   \
  HYFFT_ENTRY(cufftXtExecDescriptor##type, cufftHandle plan, cudaLibXtDesc* input, cudaLibXtDesc* output) { \
    if (!table().is_distributed(plan)) return real_cufftXtExecDescriptor##type(plan, input, output);        \
    return execute(plan, CUFFT_##type, input, output, 0);                                                   \
  }

HYFFT_REAL_DESCRIPTOR_ENTRY(R2C)
HYFFT_REAL_DESCRIPTOR_ENTRY(C2R)
HYFFT_REAL_DESCRIPTOR_ENTRY(D2Z)
HYFFT_REAL_DESCRIPTOR_ENTRY(Z2D)

// Reshapes

// NOLINTBEGIN(readability-named-parameter)
cufftResult cufftMpCreateReshape(cufftReshapeHandle*) { return lacks("cufftMpCreateReshape"); }
cufftResult cufftMpMakeReshape(cufftReshapeHandle, std::size_t, int, const long long*, const long long*,
                               const long long*, const long long*, const long long*, const long long*, void*,
                               cufftMpCommType) {
  return lacks("cufftMpMakeReshape");
}
cufftResult cufftMpGetReshapeSize(cufftReshapeHandle, std::size_t*) { return lacks("cufftMpGetReshapeSize"); }
cufftResult cufftMpExecReshapeAsync(cufftReshapeHandle, void*, const void*, void*, cudaStream_t) {
  return lacks("cufftMpExecReshapeAsync");
}
cufftResult cufftMpDestroyReshape(cufftReshapeHandle) { return lacks("cufftMpDestroyReshape"); }
// NOLINTEND(readability-named-parameter)
