// The functions of cuFFT that make, change, execute or destroy a plan. This file is compiled once for each
// version of cuFFT that the preload serves, and once more for libcufftMp.
#include <cufftXt.h>

#include <cstddef>
#include <optional>

#include "bindings/cufft/entry_point.hpp"
#include "bindings/cufft/plans.hpp"

using namespace hyfft::cufft;

namespace {

Plans& plans() { return *hyfft_cufft_plans(HYFFT_CUFFT_MAJOR); }

/// Runs cuFFT's side of a call and, if that succeeds, hyfft's.
template <class ByCufft, class ByHyfft>
cufftResult in_turn(cufftHandle plan, ByCufft by_cufft, ByHyfft by_hyfft) {
  const cufftResult status = plans().is_distributed(plan) ? CUFFT_SUCCESS : by_cufft();
  return status == CUFFT_SUCCESS ? by_hyfft() : status;
}

template <class ByCufft>
cufftResult make(cufftHandle plan, const Shape& shape, std::size_t* work_bytes, ByCufft by_cufft) {
  return in_turn(plan, by_cufft, [&] { return plans().make(plan, shape, work_bytes); });
}

template <class ByCufft>
cufftResult leave(cufftHandle plan, const char* function, ByCufft by_cufft) {
  return in_turn(plan, by_cufft, [&] { return plans().leave_to_cufft(plan, function); });
}

/// For the functions that both create a handle and make its plan, after cuFFT's has returned `status`.
cufftResult add_and_make(cufftResult status, const cufftHandle* plan, const Shape& shape) {
  if (status == CUFFT_SUCCESS) status = plans().add(*plan);
  return status == CUFFT_SUCCESS ? plans().make(*plan, shape, nullptr) : status;
}

template <class Integer>
Shape shape_of(int rank, const Integer* n, const Integer* inembed, Integer istride, Integer idist,
               const Integer* onembed, Integer ostride, Integer odist, std::optional<cufftType> type,
               Integer batch) {
  return {.rank = rank,
          .lengths = read_lengths(rank, n).value_or(Lengths{}),
          .type = type,
          .batch = batch,
          .input = {read_lengths(rank, inembed), istride, idist},
          .output = {read_lengths(rank, onembed), ostride, odist}};
}

std::optional<cufftType> type_of(cudaDataType input, cudaDataType output, cudaDataType execution) {
  if (execution != CUDA_C_32F && execution != CUDA_C_64F) return std::nullopt;
  const bool is_single = execution == CUDA_C_32F;
  const cudaDataType real = is_single ? CUDA_R_32F : CUDA_R_64F;
  if (input == execution && output == execution) return is_single ? CUFFT_C2C : CUFFT_Z2Z;
  if (input == real && output == execution) return is_single ? CUFFT_R2C : CUFFT_D2Z;
  if (input == execution && output == real) return is_single ? CUFFT_C2R : CUFFT_Z2D;
  return std::nullopt;
}

}  // namespace

// Handles

HYFFT_ENTRY(cufftCreate, cufftHandle* plan) {
  const cufftResult status = real_cufftCreate(plan);
  return status == CUFFT_SUCCESS ? plans().add(*plan) : status;
}

HYFFT_ENTRY(cufftDestroy, cufftHandle plan) {
  plans().remove(plan);  // first, since cuFFT may give the handle to another thread at once
  return real_cufftDestroy(plan);
}

// Making a plan

HYFFT_ENTRY(cufftPlan1d, cufftHandle* plan, int nx, cufftType type, int batch) {
  return add_and_make(real_cufftPlan1d(plan, nx, type, batch), plan, {1, {1, 1, nx}, type, batch});
}

HYFFT_ENTRY(cufftPlan2d, cufftHandle* plan, int nx, int ny, cufftType type) {
  return add_and_make(real_cufftPlan2d(plan, nx, ny, type), plan, {2, {1, nx, ny}, type});
}

HYFFT_ENTRY(cufftPlan3d, cufftHandle* plan, int nx, int ny, int nz, cufftType type) {
  return add_and_make(real_cufftPlan3d(plan, nx, ny, nz, type), plan, {3, {nx, ny, nz}, type});
}

HYFFT_ENTRY(cufftPlanMany, cufftHandle* plan, int rank, int* n, int* inembed, int istride, int idist,
            int* onembed, int ostride, int odist, cufftType type, int batch) {
  return add_and_make(
      real_cufftPlanMany(plan, rank, n, inembed, istride, idist, onembed, ostride, odist, type, batch), plan,
      shape_of(rank, n, inembed, istride, idist, onembed, ostride, odist, type, batch));
}

HYFFT_ENTRY(cufftMakePlan1d, cufftHandle plan, int nx, cufftType type, int batch, std::size_t* work_bytes) {
  return make(plan, {1, {1, 1, nx}, type, batch}, work_bytes,
              [&] { return real_cufftMakePlan1d(plan, nx, type, batch, work_bytes); });
}

HYFFT_ENTRY(cufftMakePlan2d, cufftHandle plan, int nx, int ny, cufftType type, std::size_t* work_bytes) {
  return make(plan, {2, {1, nx, ny}, type}, work_bytes,
              [&] { return real_cufftMakePlan2d(plan, nx, ny, type, work_bytes); });
}

HYFFT_ENTRY(cufftMakePlan3d, cufftHandle plan, int nx, int ny, int nz, cufftType type,
            std::size_t* work_bytes) {
  return make(plan, {3, {nx, ny, nz}, type}, work_bytes,
              [&] { return real_cufftMakePlan3d(plan, nx, ny, nz, type, work_bytes); });
}

HYFFT_ENTRY(cufftMakePlanMany, cufftHandle plan, int rank, int* n, int* inembed, int istride, int idist,
            int* onembed, int ostride, int odist, cufftType type, int batch, std::size_t* work_bytes) {
  const Shape shape = shape_of(rank, n, inembed, istride, idist, onembed, ostride, odist, type, batch);
  return make(plan, shape, work_bytes, [&] {
    return real_cufftMakePlanMany(plan, rank, n, inembed, istride, idist, onembed, ostride, odist, type,
                                  batch, work_bytes);
  });
}

HYFFT_ENTRY(cufftMakePlanMany64, cufftHandle plan, int rank, long long* n, long long* inembed,
            long long istride, long long idist, long long* onembed, long long ostride, long long odist,
            cufftType type, long long batch, std::size_t* work_bytes) {
  const Shape shape = shape_of(rank, n, inembed, istride, idist, onembed, ostride, odist, type, batch);
  return make(plan, shape, work_bytes, [&] {
    return real_cufftMakePlanMany64(plan, rank, n, inembed, istride, idist, onembed, ostride, odist, type,
                                    batch, work_bytes);
  });
}

HYFFT_ENTRY(cufftXtMakePlanMany, cufftHandle plan, int rank, long long* n, long long* inembed,
            long long istride, long long idist, cudaDataType input, long long* onembed, long long ostride,
            long long odist, cudaDataType output, long long batch, std::size_t* work_bytes,
            cudaDataType execution) {
  const Shape shape = shape_of(rank, n, inembed, istride, idist, onembed, ostride, odist,
                               type_of(input, output, execution), batch);
  return make(plan, shape, work_bytes, [&] {
    return real_cufftXtMakePlanMany(plan, rank, n, inembed, istride, idist, input, onembed, ostride, odist,
                                    output, batch, work_bytes, execution);
  });
}

// Settings that hyfft follows

HYFFT_ENTRY(cufftSetStream, cufftHandle plan, cudaStream_t stream) {
  return in_turn(
      plan, [&] { return real_cufftSetStream(plan, stream); },
      [&] { return plans().set_stream(plan, stream); });
}

HYFFT_ENTRY(cufftSetAutoAllocation, cufftHandle plan, int allocates) {
  return in_turn(
      plan, [&] { return real_cufftSetAutoAllocation(plan, allocates); },
      [&] { return plans().set_auto_allocation(plan, allocates != 0); });
}

HYFFT_ENTRY(cufftSetWorkArea, cufftHandle plan, void* work_area) {
  return in_turn(
      plan, [&] { return real_cufftSetWorkArea(plan, work_area); },
      [&] { return plans().set_work_area(plan, work_area); });
}

// Settings that leave a plan to cuFFT

HYFFT_ENTRY(cufftXtSetGPUs, cufftHandle plan, int count, int* gpus) {
  return leave(plan, "cufftXtSetGPUs", [&] { return real_cufftXtSetGPUs(plan, count, gpus); });
}

HYFFT_ENTRY(cufftXtSetWorkArea, cufftHandle plan, void** work_areas) {
  return leave(plan, "cufftXtSetWorkArea", [&] { return real_cufftXtSetWorkArea(plan, work_areas); });
}

HYFFT_ENTRY(cufftXtSetWorkAreaPolicy, cufftHandle plan, cufftXtWorkAreaPolicy policy,
            std::size_t* work_bytes) {
  return leave(plan, "cufftXtSetWorkAreaPolicy",
               [&] { return real_cufftXtSetWorkAreaPolicy(plan, policy, work_bytes); });
}

HYFFT_ENTRY(cufftXtSetCallback, cufftHandle plan, void** routines, cufftXtCallbackType type, void** data) {
  return leave(plan, "cufftXtSetCallback",
               [&] { return real_cufftXtSetCallback(plan, routines, type, data); });
}

// Before CUDA 12.6 it had no `name`. Five arguments travel in the same registers, and so arrive unchanged.
HYFFT_NEWER_ENTRY(cufftXtSetJITCallback, cufftHandle plan, const char* name, const void* code,
                  std::size_t code_bytes, std::size_t type, void** data) {
  return leave(plan, "cufftXtSetJITCallback",
               [&] { return real_cufftXtSetJITCallback(plan, name, code, code_bytes, type, data); });
}

// What the headers of CUDA 12.6 to 12.9 turn the function above into.
HYFFT_NEWER_ENTRY(__cufftXtSetJITCallback_12_7, cufftHandle plan, const char* name, const void* code,
                  std::size_t code_bytes, cufftXtCallbackType type, void** data) {
  return leave(plan, "cufftXtSetJITCallback",
               [&] { return real___cufftXtSetJITCallback_12_7(plan, name, code, code_bytes, type, data); });
}

HYFFT_NEWER_ENTRY(cufftSetPlanPropertyInt64, cufftHandle plan, int property, long long value) {
  return leave(plan, "cufftSetPlanPropertyInt64",
               [&] { return real_cufftSetPlanPropertyInt64(plan, property, value); });
}

// Executing

HYFFT_ENTRY(cufftExecC2C, cufftHandle plan, cufftComplex* input, cufftComplex* output, int sign) {
  const std::optional status = plans().execute(plan, {CUFFT_C2C, input, output, sign});
  return status ? *status : real_cufftExecC2C(plan, input, output, sign);
}

HYFFT_ENTRY(cufftExecR2C, cufftHandle plan, cufftReal* input, cufftComplex* output) {
  const std::optional status = plans().execute(plan, {CUFFT_R2C, input, output});
  return status ? *status : real_cufftExecR2C(plan, input, output);
}

HYFFT_ENTRY(cufftExecC2R, cufftHandle plan, cufftComplex* input, cufftReal* output) {
  const std::optional status = plans().execute(plan, {CUFFT_C2R, input, output});
  return status ? *status : real_cufftExecC2R(plan, input, output);
}

HYFFT_ENTRY(cufftExecZ2Z, cufftHandle plan, cufftDoubleComplex* input, cufftDoubleComplex* output, int sign) {
  const std::optional status = plans().execute(plan, {CUFFT_Z2Z, input, output, sign});
  return status ? *status : real_cufftExecZ2Z(plan, input, output, sign);
}

HYFFT_ENTRY(cufftExecD2Z, cufftHandle plan, cufftDoubleReal* input, cufftDoubleComplex* output) {
  const std::optional status = plans().execute(plan, {CUFFT_D2Z, input, output});
  return status ? *status : real_cufftExecD2Z(plan, input, output);
}

HYFFT_ENTRY(cufftExecZ2D, cufftHandle plan, cufftDoubleComplex* input, cufftDoubleReal* output) {
  const std::optional status = plans().execute(plan, {CUFFT_Z2D, input, output});
  return status ? *status : real_cufftExecZ2D(plan, input, output);
}

HYFFT_ENTRY(cufftXtExec, cufftHandle plan, void* input, void* output, int sign) {
  const std::optional status = plans().execute(plan, {std::nullopt, input, output, sign});
  return status ? *status : real_cufftXtExec(plan, input, output, sign);
}
