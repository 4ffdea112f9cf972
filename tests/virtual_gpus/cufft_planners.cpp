// cuFFT's other ways to make a plan, all in terms of `cufftMakePlanMany64`.
#include <cufft.h>
#include <cufftXt.h>

#include <algorithm>
#include <array>
#include <cstddef>

namespace {

/// A list of up to three ints, as long ones. A null list stays null.
class Widened {
 public:
  Widened(const int* list, int rank) : is_null_(list == nullptr) {
    if (!is_null_) std::copy_n(list, std::clamp(rank, 0, 3), numbers_.begin());
  }
  long long* data() { return is_null_ ? nullptr : numbers_.data(); }

 private:
  bool is_null_;
  std::array<long long, 3> numbers_{};
};

}  // namespace

cufftResult cufftMakePlanMany(cufftHandle handle, int rank, int* lengths, int* input_embedding,
                              int input_stride, int input_distance, int* output_embedding, int output_stride,
                              int output_distance, cufftType type, int batch, std::size_t* work_bytes) {
  return cufftMakePlanMany64(handle, rank, Widened(lengths, rank).data(),
                             Widened(input_embedding, rank).data(), input_stride, input_distance,
                             Widened(output_embedding, rank).data(), output_stride, output_distance, type,
                             batch, work_bytes);
}

cufftResult cufftXtMakePlanMany(cufftHandle handle, int rank, long long* lengths, long long* input_embedding,
                                long long input_stride, long long input_distance, cudaDataType input,
                                long long* output_embedding, long long output_stride,
                                long long output_distance, cudaDataType output, long long batch,
                                std::size_t* work_bytes, cudaDataType execution) {
  if (execution != CUDA_C_32F && execution != CUDA_C_64F) return CUFFT_NOT_SUPPORTED;
  const std::array types = execution == CUDA_C_32F ? std::array{CUFFT_C2C, CUFFT_R2C, CUFFT_C2R}
                                                   : std::array{CUFFT_Z2Z, CUFFT_D2Z, CUFFT_Z2D};
  const cufftType type = types.at((input == execution ? 0 : 1) + (output == execution ? 0 : 2));
  return cufftMakePlanMany64(handle, rank, lengths, input_embedding, input_stride, input_distance,
                             output_embedding, output_stride, output_distance, type, batch, work_bytes);
}

cufftResult cufftMakePlan1d(cufftHandle handle, int nx, cufftType type, int batch, std::size_t* work_bytes) {
  return cufftMakePlanMany(handle, 1, &nx, nullptr, 1, 0, nullptr, 1, 0, type, batch, work_bytes);
}

cufftResult cufftMakePlan2d(cufftHandle handle, int nx, int ny, cufftType type, std::size_t* work_bytes) {
  return cufftMakePlanMany(handle, 2, std::array{nx, ny}.data(), nullptr, 1, 0, nullptr, 1, 0, type, 1,
                           work_bytes);
}

cufftResult cufftMakePlan3d(cufftHandle handle, int nx, int ny, int nz, cufftType type,
                            std::size_t* work_bytes) {
  return cufftMakePlanMany(handle, 3, std::array{nx, ny, nz}.data(), nullptr, 1, 0, nullptr, 1, 0, type, 1,
                           work_bytes);
}

cufftResult cufftPlanMany(cufftHandle* handle, int rank, int* lengths, int* input_embedding, int input_stride,
                          int input_distance, int* output_embedding, int output_stride, int output_distance,
                          cufftType type, int batch) {
  std::size_t work_bytes = 0;
  if (const cufftResult status = cufftCreate(handle); status != CUFFT_SUCCESS) return status;
  return cufftMakePlanMany(*handle, rank, lengths, input_embedding, input_stride, input_distance,
                           output_embedding, output_stride, output_distance, type, batch, &work_bytes);
}

cufftResult cufftPlan2d(cufftHandle* handle, int nx, int ny, cufftType type) {
  return cufftPlanMany(handle, 2, std::array{nx, ny}.data(), nullptr, 1, 0, nullptr, 1, 0, type, 1);
}

cufftResult cufftPlan3d(cufftHandle* handle, int nx, int ny, int nz, cufftType type) {
  return cufftPlanMany(handle, 3, std::array{nx, ny, nz}.data(), nullptr, 1, 0, nullptr, 1, 0, type, 1);
}
