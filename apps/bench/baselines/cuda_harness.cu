#include <cuda_runtime.h>
#include <cufft.h>
#include <cufftXt.h>

#include <algorithm>
#include <cstdint>

#include "apps/bench/baselines/harness.hpp"
#include "apps/bench/baselines/solve_kernel.cuh"
#include "apps/common/cuda.cuh"

namespace app {
namespace {

using hyfft::Index;

constexpr int block_threads = 256;

using app::check;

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

/// What a thread loads or stores in one instruction.
template <class Real, int Count>
struct alignas(Count * sizeof(Real)) Word {
  Real reals[Count];
};

template <class Real, int Modes>
__global__ void multiply_words(Real* __restrict__ spectra, const Real* __restrict__ table, Index words,
                               Index batch) {
  const Index i = thread_number();
  if (i >= words) return;
  const auto factors = reinterpret_cast<const Word<Real, Modes>*>(table)[i];
  for (Index batch_index = blockIdx.y; batch_index < batch; batch_index += gridDim.y) {
    auto* const address = reinterpret_cast<Word<Real, 2 * Modes>*>(spectra) + batch_index * words + i;
    auto word = *address;
#pragma unroll
    for (int real = 0; real < 2 * Modes; ++real) word.reals[real] *= factors.reals[real / 2];
    *address = word;
  }
}

/// May access one mode beyond the end of both arrays.
template <class Real>
void multiply(Real* spectra, const Real* table, Index modes, Index batch, cudaStream_t stream) {
  constexpr int widest = sizeof(float4) / (2 * sizeof(Real));
  constexpr Index most_rows_of_blocks = 65535;
  const bool are_aligned = batch == 1 || modes % widest == 0;
  const Index words = are_aligned ? (modes + widest - 1) / widest : modes;
  const auto kernel = are_aligned ? multiply_words<Real, widest> : multiply_words<Real, 1>;
  const dim3 blocks(blocks_for(words), static_cast<unsigned>(std::min(batch, most_rows_of_blocks)));
  kernel<<<blocks, block_threads, 0, stream>>>(spectra, table, words, batch);
  check(cudaGetLastError());
}

template <class Real>
std::shared_ptr<Real> random_array(Index count, cudaStream_t stream) {
  auto array = device_array<Real>(count);
  fill_randomly<<<blocks_for(count), block_threads, 0, stream>>>(array.get(), count);
  check(cudaGetLastError());
  return array;
}

std::shared_ptr<const cufftHandle> plan_cufft(const Baseline& baseline, cufftType type, cudaStream_t stream) {
  cufftHandle handle = 0;
  check(cufftCreate(&handle));
  std::shared_ptr<const cufftHandle> plan(new cufftHandle(handle), [](const cufftHandle* owned) {
    cufftDestroy(*owned);
    delete owned;
  });
  std::vector<long long> size(baseline.size.begin(), baseline.size.end());
  std::size_t work_bytes = 0;
  check(cufftMakePlanMany64(handle, static_cast<int>(size.size()), size.data(), nullptr, 1, 0, nullptr, 1, 0,
                            type, baseline.batch, &work_bytes));
  check(cufftSetStream(handle, stream));
  return plan;
}

template <class Real>
Work make_cufft_baseline(const Baseline& baseline, cudaStream_t stream) {
  constexpr bool is_single = sizeof(Real) == sizeof(float);
  constexpr cufftType to_complex = is_single ? CUFFT_R2C : CUFFT_D2Z;
  constexpr cufftType to_real = is_single ? CUFFT_C2R : CUFFT_Z2D;
  constexpr cufftType complex = is_single ? CUFFT_C2C : CUFFT_Z2Z;
  const Index batch = baseline.batch;
  const Index modes = baseline.modes();
  const Index reals = batch * baseline.points() * (baseline.is_real ? 1 : 2);

  const auto spectrum = random_array<Real>(2 * (batch * modes + 1), stream);
  const auto there = plan_cufft(baseline, baseline.is_real ? to_complex : complex, stream);
  if (baseline.pme) {
    const PmeBaseline pme = *baseline.pme;
    const auto back = plan_cufft(baseline, to_real, stream);
    const Work solve = pme.sums == nullptr ? make_solve<Real, false>(baseline, spectrum.get(), stream)
                                           : make_solve<Real, true>(baseline, spectrum.get(), stream);
    return [=] {
      check(cufftXtExec(*there, pme.charge, spectrum.get(), CUFFT_FORWARD));
      solve();
      check(cufftXtExec(*back, spectrum.get(), pme.potential, CUFFT_INVERSE));
    };
  }

  const auto input = random_array<Real>(reals, stream);
  Work forward = [=] { check(cufftXtExec(*there, input.get(), spectrum.get(), CUFFT_FORWARD)); };
  if (!baseline.convolves) return forward;

  const auto table = random_array<Real>(modes + 1, stream);
  const auto output = random_array<Real>(reals, stream);
  const auto back = baseline.is_real ? plan_cufft(baseline, to_real, stream) : there;
  return [=] {
    forward();
    multiply(spectrum.get(), table.get(), modes, batch, stream);
    check(cufftXtExec(*back, spectrum.get(), output.get(), CUFFT_INVERSE));
  };
}

class CudaHarness final : public Harness {
 public:
  explicit CudaHarness(const std::vector<hyfft::Device>& devices)
      : devices_(devices), streams_(devices.size()) {
    for (std::size_t part = 0; part < devices.size(); ++part) {
      select(part);
      check(cudaStreamCreateWithFlags(&streams_[part], cudaStreamNonBlocking));
    }
  }

  ~CudaHarness() override {
    for (cudaStream_t stream : streams_) cudaStreamDestroy(stream);
  }

  [[nodiscard]] const std::vector<hyfft::Stream>& streams() const override { return streams_; }

  void synchronize() const override {
    for (cudaStream_t stream : streams_) check(cudaStreamSynchronize(stream));
  }

  [[nodiscard]] std::shared_ptr<void> allocate(std::size_t part, Index bytes) const override {
    select(part);
    return device_array<std::byte>(bytes);
  }

  void transfer(std::size_t part, const void* from, void* to, Index bytes) const override {
    if (bytes == 0) return;
    select(part);
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, streams_[part]));
    check(cudaStreamSynchronize(streams_[part]));
  }

  void copy(std::size_t part, const void* from, void* to, Index bytes) const override {
    select(part);
    const Index words = bytes / Index{sizeof(float4)};
    copy_words<<<blocks_for(words), block_threads, 0, streams_[part]>>>(static_cast<const float4*>(from),
                                                                        static_cast<float4*>(to), words);
    check(cudaGetLastError());
  }

  [[nodiscard]] Work capture(const Work& work, int calls) const override {
    select(0);
    work();  // keeps one-time set-up out of the graph
    synchronize();
    cudaGraph_t graph = nullptr;
    check(cudaStreamBeginCapture(streams_[0], cudaStreamCaptureModeThreadLocal));
    for (int call = 0; call < calls; ++call) work();
    check(cudaStreamEndCapture(streams_[0], &graph));
    const std::shared_ptr<CUgraph_st> graph_owner(graph, cudaGraphDestroy);
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    // The closure keeps `work` alive, since that may own the arrays that the graph points to.
    return [work, replay = std::shared_ptr<CUgraphExec_st>(executable, cudaGraphExecDestroy),
            stream = streams_[0]] { check(cudaGraphLaunch(replay.get(), stream)); };
  }

  [[nodiscard]] Work make_baseline(const Baseline& baseline) const override {
    if (baseline.library != "cufft")
      throw hyfft::Error("--vs fftw needs host parts; set HYFFT_DEVICES=host, or use --vs cufft");
    select(0);
    const Work work = baseline.is_single ? make_cufft_baseline<float>(baseline, streams_[0])
                                         : make_cufft_baseline<double>(baseline, streams_[0]);
    return [this, work] {
      select(0);
      work();
    };
  }

 private:
  void select(std::size_t part) const { check(cudaSetDevice(devices_[part].ordinal)); }

  std::vector<hyfft::Device> devices_;
  std::vector<hyfft::Stream> streams_;
};

}  // namespace

std::unique_ptr<Harness> make_cuda_harness(const std::vector<hyfft::Device>& devices) {
  return std::make_unique<CudaHarness>(devices);
}

}  // namespace app
