#include <cuda_runtime.h>
#include <cufft.h>
#include <cufftXt.h>

#include <cstdint>

#include "apps/bench/rig.hpp"

namespace app {
namespace {

using hyfft::Index;

constexpr int block_threads = 256;

void check(cudaError_t status) {
  if (status != cudaSuccess)
    throw hyfft::Error(std::string("CUDA failed in the benchmark: ") + cudaGetErrorString(status));
}

void check(cufftResult status) {
  if (status != CUFFT_SUCCESS)
    throw hyfft::Error("cuFFT failed in the benchmark, with status " + std::to_string(status));
}

unsigned blocks_for(Index threads) { return static_cast<unsigned>(threads / block_threads + 1); }
__device__ Index thread_number() { return Index{blockIdx.x} * block_threads + threadIdx.x; }

__global__ void copy_words(const float4* __restrict__ from, float4* __restrict__ to, Index words) {
  if (const Index i = thread_number(); i < words) to[i] = from[i];
}

template <class Real>
__global__ void fill_randomly(Real* values, Index count) {
  const Index i = thread_number();
  std::uint64_t hash = (i + 1) * 0xD1342543DE82EF95ULL;
  hash = (hash ^ hash >> 32U) * 0xDA942042E4DD58B5ULL;
  if (i < count) values[i] = static_cast<Real>(static_cast<double>(hash) * 0x1p-63 - 1);
}

std::shared_ptr<void> allocate(Index bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return {memory, cudaFree};
}

class CudaRig final : public Rig {
 public:
  explicit CudaRig(const std::vector<hyfft::Device>& devices) : devices_(devices), streams_(devices.size()) {
    for (std::size_t part = 0; part < devices.size(); ++part) {
      select(part);
      check(cudaStreamCreateWithFlags(&streams_[part], cudaStreamNonBlocking));
    }
  }

  ~CudaRig() override {
    for (cudaStream_t stream : streams_) cudaStreamDestroy(stream);
  }

  [[nodiscard]] const std::vector<hyfft::Stream>& streams() const override { return streams_; }

  void synchronize() const override {
    for (cudaStream_t stream : streams_) check(cudaStreamSynchronize(stream));
  }

  void copy(std::size_t part, const void* from, void* to, Index bytes) const override {
    select(part);
    const Index words = bytes / Index{sizeof(float4)};
    copy_words<<<blocks_for(words), block_threads, 0, streams_[part]>>>(static_cast<const float4*>(from),
                                                                        static_cast<float4*>(to), words);
    check(cudaGetLastError());
  }

  [[nodiscard]] Work make_baseline(const Baseline& baseline) const override {
    if (baseline.library != "cufft")
      throw hyfft::Error("--vs fftw needs host parts; set HYFFT_DEVICES=host, or use --vs cufft");
    select(0);
    const auto [x, y, z] = baseline.size;
    const Index real_bytes = baseline.is_single ? 4 : 8;
    const Index reals = x * y * z * (baseline.is_real ? 1 : 2);
    const std::shared_ptr<void> input = allocate(reals * real_bytes);
    const std::shared_ptr<void> output =
        allocate(x * y * (baseline.is_real ? z / 2 + 1 : z) * 2 * real_bytes);
    if (baseline.is_single) {
      fill_randomly<<<blocks_for(reals), block_threads, 0, streams_[0]>>>(static_cast<float*>(input.get()),
                                                                          reals);
    } else {
      fill_randomly<<<blocks_for(reals), block_threads, 0, streams_[0]>>>(static_cast<double*>(input.get()),
                                                                          reals);
    }
    check(cudaGetLastError());

    const cufftType real_type = baseline.is_single ? CUFFT_R2C : CUFFT_D2Z;
    const cufftType complex_type = baseline.is_single ? CUFFT_C2C : CUFFT_Z2Z;
    cufftHandle plan = 0;
    check(cufftPlan3d(&plan, static_cast<int>(x), static_cast<int>(y), static_cast<int>(z),
                      baseline.is_real ? real_type : complex_type));
    const std::shared_ptr<void> owner(nullptr, [plan](void* /*nothing*/) { cufftDestroy(plan); });
    check(cufftSetStream(plan, streams_[0]));
    return [this, input, output, plan, owner] {
      select(0);
      check(cufftXtExec(plan, input.get(), output.get(), CUFFT_FORWARD));
    };
  }

 private:
  void select(std::size_t part) const { check(cudaSetDevice(devices_[part].ordinal)); }

  std::vector<hyfft::Device> devices_;
  std::vector<hyfft::Stream> streams_;
};

}  // namespace

std::unique_ptr<Rig> make_cuda_rig(const std::vector<hyfft::Device>& devices) {
  return std::make_unique<CudaRig>(devices);
}

}  // namespace app
