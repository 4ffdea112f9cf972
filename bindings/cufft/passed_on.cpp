// The rest of cuFFT, unchanged. libcufftMp is linked in place of cuFFT, and so must have all of its
// functions.
#include <cufftXt.h>

#include <cstddef>

#include "bindings/cufft/entry_point.hpp"

using std::size_t;

HYFFT_ENTRY(cufftGetVersion, int* version) { return real_cufftGetVersion(version); }

HYFFT_ENTRY(cufftGetProperty, libraryPropertyType type, int* value) {
  return real_cufftGetProperty(type, value);
}

HYFFT_ENTRY(cufftEstimate1d, int nx, cufftType type, int batch, size_t* bytes) {
  return real_cufftEstimate1d(nx, type, batch, bytes);
}

HYFFT_ENTRY(cufftEstimate2d, int nx, int ny, cufftType type, size_t* bytes) {
  return real_cufftEstimate2d(nx, ny, type, bytes);
}

HYFFT_ENTRY(cufftEstimate3d, int nx, int ny, int nz, cufftType type, size_t* bytes) {
  return real_cufftEstimate3d(nx, ny, nz, type, bytes);
}

HYFFT_ENTRY(cufftEstimateMany, int rank, int* n, int* inembed, int istride, int idist, int* onembed,
            int ostride, int odist, cufftType type, int batch, size_t* bytes) {
  return real_cufftEstimateMany(rank, n, inembed, istride, idist, onembed, ostride, odist, type, batch,
                                bytes);
}

HYFFT_ENTRY(cufftGetSize1d, cufftHandle plan, int nx, cufftType type, int batch, size_t* bytes) {
  return real_cufftGetSize1d(plan, nx, type, batch, bytes);
}

HYFFT_ENTRY(cufftGetSize2d, cufftHandle plan, int nx, int ny, cufftType type, size_t* bytes) {
  return real_cufftGetSize2d(plan, nx, ny, type, bytes);
}

HYFFT_ENTRY(cufftGetSize3d, cufftHandle plan, int nx, int ny, int nz, cufftType type, size_t* bytes) {
  return real_cufftGetSize3d(plan, nx, ny, nz, type, bytes);
}

HYFFT_ENTRY(cufftGetSizeMany, cufftHandle plan, int rank, int* n, int* inembed, int istride, int idist,
            int* onembed, int ostride, int odist, cufftType type, int batch, size_t* bytes) {
  return real_cufftGetSizeMany(plan, rank, n, inembed, istride, idist, onembed, ostride, odist, type, batch,
                               bytes);
}

HYFFT_ENTRY(cufftGetSizeMany64, cufftHandle plan, int rank, long long* n, long long* inembed,
            long long istride, long long idist, long long* onembed, long long ostride, long long odist,
            cufftType type, long long batch, size_t* bytes) {
  return real_cufftGetSizeMany64(plan, rank, n, inembed, istride, idist, onembed, ostride, odist, type, batch,
                                 bytes);
}

HYFFT_ENTRY(cufftXtGetSizeMany, cufftHandle plan, int rank, long long* n, long long* inembed,
            long long istride, long long idist, cudaDataType input, long long* onembed, long long ostride,
            long long odist, cudaDataType output, long long batch, size_t* bytes, cudaDataType execution) {
  return real_cufftXtGetSizeMany(plan, rank, n, inembed, istride, idist, input, onembed, ostride, odist,
                                 output, batch, bytes, execution);
}

HYFFT_ENTRY(cufftXtQueryPlan, cufftHandle plan, void* answer, cufftXtQueryType type) {
  return real_cufftXtQueryPlan(plan, answer, type);
}

HYFFT_ENTRY(cufftXtClearCallback, cufftHandle plan, cufftXtCallbackType type) {
  return real_cufftXtClearCallback(plan, type);
}

HYFFT_ENTRY(cufftXtSetCallbackSharedSize, cufftHandle plan, cufftXtCallbackType type, size_t bytes) {
  return real_cufftXtSetCallbackSharedSize(plan, type, bytes);
}

HYFFT_NEWER_ENTRY(cufftGetPlanPropertyInt64, cufftHandle plan, int property, long long* value) {
  return real_cufftGetPlanPropertyInt64(plan, property, value);
}

HYFFT_NEWER_ENTRY(cufftResetPlanProperty, cufftHandle plan, int property) {
  return real_cufftResetPlanProperty(plan, property);
}
