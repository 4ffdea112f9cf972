// cuFFT's plans for one GPU, and their rules.
#include <cufft.h>
#include <cufftXt.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>

#include "tests/virtual_gpus/access.hpp"
#include "tests/virtual_gpus/cufft_transform.hpp"
#include "tests/virtual_gpus/immortal.hpp"
#include "tests/virtual_gpus/rules.hpp"
#include "tests/virtual_gpus/streams.hpp"

using namespace virtual_gpus;

namespace {

struct Plan {
  const Context* context = nullptr;
  std::optional<CufftTransform> transform;
  cufftType type = CUFFT_C2C;
  cudaStream_t stream = nullptr;
  std::shared_ptr<std::uint64_t> own_work_area =
      std::make_shared<std::uint64_t>();  // null without auto-allocation
  std::uint64_t* work_area = nullptr;
};

constexpr std::size_t work_area_bytes = 256;
auto& plans = make_immortal<std::map<cufftHandle, Plan>>();

cufftResult with_plan(cufftHandle handle, const std::function<cufftResult(Plan&)>& body) {
  cufftResult result = CUFFT_INVALID_PLAN;
  const CUresult status = driver_call([&] {
    if (plans.contains(handle)) result = body(plans[handle]);
  });
  return status == CUDA_SUCCESS ? result : CUFFT_EXEC_FAILED;
}

// The first kernel marks the work area and the second looks for that mark, so that other work which uses the
// area meanwhile is noticed.
void enqueue_transform(const Plan& plan, void* from, void* to, int sign) {
  static std::uint64_t last_mark = 0;
  const std::uint64_t mark = ~++last_mark;
  const auto stream = find_stream_for_launch(plan.stream);
  const auto work_area = [plan] {
    if (plan.work_area == nullptr) return plan.own_work_area.get();
    check_kernel_pointer(plan.work_area, work_area_bytes);
    return plan.work_area;
  };
  enqueue(*stream, as_kernel(*plan.context, "cuFFT", done_at_once([=] { *work_area() = mark; })));
  enqueue(*stream, as_kernel(*plan.context, "cuFFT", done_at_once([=, transform = plan.transform.value()] {
    enforce(*work_area() == mark, "cuFFT's work area is written while a transform uses it");
    for (const void* pointer : {from, to}) check_kernel_pointer(pointer, 1);
    transform.run(from, to, sign);
  })));
}

/// `type` is that of the function called, if it has one.
cufftResult execute(cufftHandle handle, std::optional<cufftType> type, void* from, void* to, int sign) {
  return with_plan(handle, [&](const Plan& plan) {
    if (!plan.transform || plan.context != &current_context()) return CUFFT_INVALID_PLAN;
    if (type.value_or(plan.type) != plan.type) return CUFFT_INVALID_TYPE;
    if (plan.work_area == nullptr && !plan.own_work_area) return CUFFT_NO_WORKSPACE;
    const bool is_complex = plan.type == CUFFT_C2C || plan.type == CUFFT_Z2Z;
    if (from == nullptr || to == nullptr || (is_complex && sign != CUFFT_FORWARD && sign != CUFFT_INVERSE))
      return CUFFT_INVALID_VALUE;
    const std::uintptr_t complex_bytes = plan.transform->is_single ? 8 : 16;  // reals are aligned so too
    for (const void* pointer : {from, to, static_cast<void*>(plan.work_area)}) {
      if (reinterpret_cast<std::uintptr_t>(pointer) % complex_bytes != 0) return CUFFT_INVALID_VALUE;
    }
    enqueue_transform(plan, from, to, sign);
    return CUFFT_SUCCESS;
  });
}

}  // namespace

cufftResult cufftCreate(cufftHandle* handle) {
  const CUresult status = driver_call([&] {
    static cufftHandle last_handle = 0;
    plans[*handle = ++last_handle].context = &current_context();
  });
  return status == CUDA_SUCCESS ? CUFFT_SUCCESS : CUFFT_INTERNAL_ERROR;
}

cufftResult cufftDestroy(cufftHandle handle) {
  return with_plan(handle, [&](Plan& /*plan*/) {
    plans.erase(handle);
    return CUFFT_SUCCESS;
  });
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates) {
  return with_plan(handle, [&](Plan& plan) {
    if (allocates == 0) plan.own_work_area = nullptr;
    return CUFFT_SUCCESS;
  });
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  return with_plan(handle, [&](Plan& plan) {
    plan.stream = stream;
    return CUFFT_SUCCESS;
  });
}

cufftResult cufftSetWorkArea(cufftHandle handle, void* work_area) {
  return with_plan(handle, [&](Plan& plan) {
    plan.work_area = static_cast<std::uint64_t*>(work_area);
    return CUFFT_SUCCESS;
  });
}

cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long* lengths, long long* input_embedding,
                                long long input_stride, long long input_distance, long long* output_embedding,
                                long long output_stride, long long output_distance, cufftType type,
                                long long batch, std::size_t* work_bytes) {
  return with_plan(handle, [&](Plan& plan) {
    if (plan.transform || plan.context != &current_context()) return CUFFT_INVALID_PLAN;
    if (rank < 1 || rank > 3 || batch < 1 || *std::min_element(lengths, lengths + rank) < 1)
      return CUFFT_INVALID_SIZE;
    plan.transform.emplace(rank, lengths, input_embedding, input_stride, input_distance, output_embedding,
                           output_stride, output_distance, type, batch);
    plan.type = type;
    *work_bytes = work_area_bytes;
    return CUFFT_SUCCESS;
  });
}

cufftResult cufftXtExec(cufftHandle handle, void* from, void* to, int sign) {
  return execute(handle, std::nullopt, from, to, sign);
}

cufftResult cufftExecC2C(cufftHandle handle, cufftComplex* from, cufftComplex* to, int sign) {
  return execute(handle, CUFFT_C2C, from, to, sign);
}
cufftResult cufftExecR2C(cufftHandle handle, cufftReal* from, cufftComplex* to) {
  return execute(handle, CUFFT_R2C, from, to, CUFFT_FORWARD);
}
cufftResult cufftExecC2R(cufftHandle handle, cufftComplex* from, cufftReal* to) {
  return execute(handle, CUFFT_C2R, from, to, CUFFT_INVERSE);
}
cufftResult cufftExecZ2Z(cufftHandle handle, cufftDoubleComplex* from, cufftDoubleComplex* to, int sign) {
  return execute(handle, CUFFT_Z2Z, from, to, sign);
}
cufftResult cufftExecD2Z(cufftHandle handle, cufftDoubleReal* from, cufftDoubleComplex* to) {
  return execute(handle, CUFFT_D2Z, from, to, CUFFT_FORWARD);
}
cufftResult cufftExecZ2D(cufftHandle handle, cufftDoubleComplex* from, cufftDoubleReal* to) {
  return execute(handle, CUFFT_Z2D, from, to, CUFFT_INVERSE);
}
