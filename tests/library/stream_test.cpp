// What only a GPU has: the caller's streams, graphs and kinds of memory.
#include <cuda_runtime.h>

#include <chrono>
#include <fstream>
#include <thread>

#include "base/shared_library.hpp"
#include "kernels/cuda/driver.hpp"
#include "kernels/device/devices.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test::stream_tests {
namespace {

using Complex = std::complex<double>;
constexpr Index3 size{12, 10, 9};

#define EXPECT_CUDA(call) EXPECT_EQ((call), cudaSuccess)

void dawdle(void* /*nothing*/) { std::this_thread::sleep_for(std::chrono::milliseconds(5)); }

class CallersStreams : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!on_gpu()) GTEST_SKIP() << "it needs --device=gpu";
  }

  void TearDown() override {
    for (cudaStream_t stream : streams_) EXPECT_CUDA(cudaStreamDestroy(stream));
    for (Complex* memory : pinned_) EXPECT_CUDA(cudaFreeHost(memory));
  }

  void make_streams(const Plan<Complex>& plan) {
    for (const Layout& layout : plan.problem().field) {
      EXPECT_CUDA(cudaSetDevice(layout.device.ordinal));
      EXPECT_CUDA(cudaStreamCreateWithFlags(&streams_.emplace_back(), cudaStreamNonBlocking));
    }
  }

  /// Pinned, so that copying it does not wait on the host.
  Complex* pinned(const Box& box, const Grid& values) {
    EXPECT_CUDA(cudaMallocHost(&pinned_.emplace_back(), bytes_of(box) + 1));
    for_each_point(box, [&](const Index3& point) {
      pinned_.back()[Layout{box}.offset(point)] = Complex(values[point]);
    });
    return pinned_.back();
  }

  static std::size_t bytes_of(const Box& box) { return box.volume() * sizeof(Complex); }

  static void expect_spectrum(const Complex* modes, const Box& box, const Grid& expected) {
    double worst = 0;
    for_each_point(box, [&](const Index3& point) {
      const double error = std::abs(modes[Layout{box}.offset(point)] - Complex(expected[point]));
      if (!(error <= worst)) worst = std::isnan(error) ? INFINITY : error;
    });
    EXPECT_LT(worst, 1e-12);
  }

  void expect_ordered_calls(Plan<Complex>& plan) {
    make_streams(plan);
    auto field = plan.make_field();
    auto spectrum = plan.make_spectrum();
    constexpr unsigned rounds = 8;
    std::vector<std::vector<std::pair<Complex*, Complex*>>> hosts(rounds);
    for (unsigned round = 0; round < rounds; ++round) {
      for (std::size_t i = 0; i < streams_.size(); ++i) {
        hosts[round].emplace_back(pinned(field.layouts()[i].box, random_grid(size, false, round)),
                                  pinned(spectrum.layouts()[i].box, Grid(size)));
      }
    }

    for (unsigned round = 0; round < rounds; ++round) {
      EXPECT_CUDA(cudaLaunchHostFunc(streams_[(round + rank()) % streams_.size()], dawdle, nullptr));
      for (std::size_t i = 0; i < streams_.size(); ++i) {
        EXPECT_CUDA(cudaMemcpyAsync(field.data(i), hosts[round][i].first, bytes_of(field.layouts()[i].box),
                                    cudaMemcpyDefault, streams_[i]));
      }
      plan.forward(field, spectrum, streams_);
      for (std::size_t i = 0; i < streams_.size(); ++i) {
        EXPECT_CUDA(cudaMemcpyAsync(hosts[round][i].second, spectrum.data(i),
                                    bytes_of(spectrum.layouts()[i].box), cudaMemcpyDefault, streams_[i]));
      }
    }
    for (cudaStream_t stream : streams_) EXPECT_CUDA(cudaStreamSynchronize(stream));
    for (unsigned round = 0; round < rounds; ++round) {
      const Grid expected = reference_forward(random_grid(size, false, round), false);
      for (std::size_t i = 0; i < streams_.size(); ++i)
        expect_spectrum(hosts[round][i].second, spectrum.layouts()[i].box, expected);
    }
  }

  std::vector<cudaStream_t> streams_;
  std::vector<Complex*> pinned_;
};

TEST_F(CallersStreams, CallsFollowASlowProducerAndPrecedeAConsumerWithNoSynchronisation) {
  Plan<Complex> plan(Context(MPI_COMM_WORLD, devices(3)), {size}, {.chunks = 2});
  expect_ordered_calls(plan);
}

TEST_F(CallersStreams, TheyDoSoTooWithHelpersThatAreGivenNoStream) {
  const Problem problem{.size = size, .field = {{{{}, size}, devices(1)[0]}}, .computing_parts = 3};
  Plan<Complex> plan(Context(devices(3)), problem, {.chunks = 2});
  expect_ordered_calls(plan);
}

TEST_F(CallersStreams, ThePerThreadStreamIsTheCallingThreads) {
  const Device device = devices(1)[0];
  Plan<Complex> plan(Context({device, device}), {size});
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  const Grid values = random_grid(size, false, 1);
  const Box& box = field.layouts()[1].box;
  const Box& modes = spectrum.layouts()[1].box;
  const Complex* late = pinned(box, values);
  Complex* result = pinned(modes, Grid(size));
  field.upload(0, pinned(field.layouts()[0].box, values));
  plan.forward(field, spectrum);  // loading kernels would synchronise

  EXPECT_CUDA(cudaSetDevice(device.ordinal));
  EXPECT_CUDA(cudaLaunchHostFunc(cudaStreamPerThread, dawdle, nullptr));
  EXPECT_CUDA(cudaMemcpyAsync(field.data(1), late, bytes_of(box), cudaMemcpyDefault, cudaStreamPerThread));
  plan.forward(field, spectrum, {cudaStreamPerThread, cudaStreamPerThread});
  EXPECT_CUDA(
      cudaMemcpyAsync(result, spectrum.data(1), bytes_of(modes), cudaMemcpyDefault, cudaStreamPerThread));
  EXPECT_CUDA(cudaStreamSynchronize(cudaStreamPerThread));
  expect_spectrum(result, modes, reference_forward(values, false));
}

TEST_F(CallersStreams, APlanOnOnePartJoinsTheCallersGraph) {
  Plan<Complex> plan(Context(devices(1)), {size});
  make_streams(plan);
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  plan.forward(field, spectrum, streams_[0]);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  EXPECT_CUDA(cudaStreamBeginCapture(streams_[0], cudaStreamCaptureModeGlobal));
  plan.forward(field.data(0), spectrum.data(0), streams_[0]);
  EXPECT_CUDA(cudaStreamEndCapture(streams_[0], &graph));
  EXPECT_CUDA(cudaGraphInstantiateWithFlags(&replay, graph, 0));
  EXPECT_CUDA(cudaStreamSynchronize(streams_[0]));

  for (const unsigned seed : {1, 2}) {
    const Grid values = random_grid(size, false, seed);
    Complex* host = pinned({{}, size}, values);
    field.upload(0, host);
    EXPECT_CUDA(cudaGraphLaunch(replay, streams_[0]));
    EXPECT_CUDA(cudaStreamSynchronize(streams_[0]));
    spectrum.download(0, host);
    expect_spectrum(host, {{}, size}, reference_forward(values, false));
  }
  EXPECT_CUDA(cudaGraphExecDestroy(replay));
  EXPECT_CUDA(cudaGraphDestroy(graph));
  EXPECT_EQ(error_of([&] { plan.forward(field, spectrum); }), "no error");
}

// To the other ranks, a GPU that never runs its work is a process that was killed with work queued.
TEST_F(CallersStreams, ATimeoutEndsTheWaitForARankWhoseWorkNeverRuns) {
  if (ranks() != 2) GTEST_SKIP() << "it is for two ranks";
  Plan<Complex> plan(Context(MPI_COMM_WORLD, devices(1)), {size},
                     {.timeout = 0.5, .ipc_ranks = 0, .mps_barriers = true});
  make_streams(plan);
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  plan.forward(field, spectrum);

  const Folder folder;
  struct Stall {
    std::array<char, PATH_MAX> path{};
    bool was_ended = false;
  } stall;
  (folder.path() / "thrown").string().copy(stall.path.data(), stall.path.size() - 1);
  MPI_Bcast(stall.path.data(), PATH_MAX, MPI_CHAR, 0, MPI_COMM_WORLD);
  const auto until_rank_0_has_thrown = [](void* given) {
    auto& [path, was_ended] = *static_cast<Stall*>(given);
    for (int naps = 0; naps < 2000 && !was_ended; ++naps) {
      dawdle(nullptr);
      was_ended = std::filesystem::exists(path.data());
    }
  };
  if (rank() == 1) {
    EXPECT_CUDA(cudaLaunchHostFunc(streams_[0], until_rank_0_has_thrown, &stall));
  }
  const std::string error = error_of([&] {
    plan.forward(field, spectrum, streams_);
    EXPECT_CUDA(cudaStreamSynchronize(streams_[0]));
    plan.synchronize();
  });
  EXPECT_CUDA(cudaStreamSynchronize(streams_[0]));
  if (rank() == 0) std::ofstream(stall.path.data()).put('\n');
  EXPECT_TRUE(says(error, "HYFFT_TIMEOUT"));
  EXPECT_EQ(stall.was_ended, rank() == 1);
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST_F(CallersStreams, TakesPoolAndManagedMemoryWithinAndBetweenRanks) {
  const Grid values = random_grid({32, 32, 32}, false, 1);
  const Grid expected = reference_forward(values, false);
  for (const auto& [is_pooled, ipc_ranks] : {std::pair{true, 0}, {true, 1}, {false, 0}, {false, 1}}) {
    Plan<Complex> plan(Context(MPI_COMM_WORLD, devices(2)), {values.size}, {.ipc_ranks = ipc_ranks});
    if (streams_.empty()) make_streams(plan);
    const Problem& problem = plan.problem();
    std::vector<Complex*> inputs(2);
    std::vector<Complex*> outputs(2);
    for (std::size_t i = 0; i < 2; ++i) {
      EXPECT_CUDA(cudaSetDevice(plan.devices()[i].ordinal));
      for (const auto& [array, box] :
           {std::pair{&inputs[i], problem.field[i].box}, {&outputs[i], problem.spectrum[i].box}})
        EXPECT_CUDA(is_pooled ? cudaMallocAsync(array, bytes_of(box), streams_[i])
                              : cudaMallocManaged(array, bytes_of(box)));
      const Box& box = problem.field[i].box;
      EXPECT_CUDA(
          cudaMemcpyAsync(inputs[i], pinned(box, values), bytes_of(box), cudaMemcpyDefault, streams_[i]));
    }
    plan.forward(inputs, outputs, streams_);
    for (std::size_t i = 0; i < 2; ++i) {
      const Box& box = problem.spectrum[i].box;
      Complex* modes = pinned(box, values);
      EXPECT_CUDA(cudaMemcpyAsync(modes, outputs[i], bytes_of(box), cudaMemcpyDefault, streams_[i]));
      EXPECT_CUDA(cudaStreamSynchronize(streams_[i]));
      expect_spectrum(modes, box, expected);
      for (Complex* array : {inputs[i], outputs[i]}) EXPECT_CUDA(cudaFree(array));
    }
  }
}

// With fewer GPUs than a list names, its ordinals wrap round.
TEST_F(CallersStreams, AnyOrderOfDevicesWorksAndLeavesTheCurrentOneEvenAfterAnError) {
  const Grid values = random_grid({12, 10, 8}, false, 1);
  int gpus = 0;
  EXPECT_CUDA(cudaGetDeviceCount(&gpus));
  for (const std::vector<int>& ordinals : {std::vector{1, 0}, {2, 0}, {3, 1, 2}}) {
    std::vector<Device> list(ordinals.size());
    std::ranges::transform(ordinals, list.begin(), [&](int ordinal) { return Device::cuda(ordinal % gpus); });
    for (int current = 0; current < std::min(gpus, 2); ++current) {
      EXPECT_CUDA(cudaSetDevice(current));
      Plan<Complex> plan(Context(list),
                         {.size = values.size, .computing_parts = static_cast<int>(list.size())});
      EXPECT_EQ(plan.devices(), list);
      auto field = plan.make_field();
      auto spectrum = plan.make_spectrum();
      for (std::size_t i = 0; i < list.size(); ++i) {
        cudaPointerAttributes attributes{};
        EXPECT_CUDA(cudaPointerGetAttributes(&attributes, spectrum.data(i)));
        EXPECT_EQ(attributes.device, list[i].ordinal);
      }
      const std::vector host = narrow<Complex>(values);
      field.scatter_from(host.data());
      plan.forward(field, spectrum);
      EXPECT_LT(error_in(spectrum, reference_forward(values, false)), 2e-15);
      EXPECT_TRUE(says(error_of([&] { plan.forward(std::vector(list.size(), host.data()), spectrum); }),
                       "field array 0 is not in the memory of GPU"));
      int found = -1;
      EXPECT_CUDA(cudaGetDevice(&found));
      EXPECT_EQ(found, current);
    }
  }
}

TEST_F(CallersStreams, RefusesPinnedMemoryAndThatOfAnotherGpu) {
  Plan<Complex> plan(Context({Device::cuda(0)}), {size});
  auto spectrum = plan.make_spectrum();
  const auto error_with = [&](Complex* field) { return error_of([&] { plan.forward(field, spectrum); }); };
  EXPECT_TRUE(
      says(error_with(pinned({{}, size}, Grid(size))), "field array 0 is not in the memory of GPU 0"));
  if (find_gpus().visible.size() == 1) return;
  auto elsewhere = Plan<Complex>(Context({Device::cuda(1)}), {size}).make_field();
  EXPECT_TRUE(says(error_with(elsewhere.data(0)), "field array 0 is not in the memory of GPU 0"));
}

TEST_F(CallersStreams, AHostPartRefusesAGpusMemoryButTakesPinnedAndManaged) {
  Plan<Complex> plan(Context({Device::host()}), {size});
  auto spectrum = plan.make_spectrum();
  const auto error_with = [&](Complex* field) { return error_of([&] { plan.forward(field, spectrum); }); };
  auto on_device = Plan<Complex>(Context(devices(1)), {size}).make_field();
  EXPECT_TRUE(says(error_with(on_device.data(0)), "field array 0 is not in the memory of"));
  EXPECT_EQ(error_with(pinned({{}, size}, Grid(size))), "no error");
  Complex* managed = nullptr;
  EXPECT_CUDA(cudaMallocManaged(&managed, bytes_of({{}, size})));
  EXPECT_EQ(error_with(managed), "no error");
  EXPECT_CUDA(cudaFree(managed));
}

/// On the last GPU, but in a context of its own. So even a lone GPU has a stream that is foreign to a plan.
class ForeignStream {
 public:
  ForeignStream() {
    const cuda::OwningContext owning_context;
    owning_context.run([&] {
      const auto last = static_cast<CUdevice>(find_gpus().visible.size() - 1);
      EXPECT_EQ(driver_.find<CUresult(CUcontext*, unsigned, CUdevice)>("cuCtxCreate_v2")(&context_, 0, last),
                CUDA_SUCCESS);
      EXPECT_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    });
  }
  ForeignStream(const ForeignStream&) = delete;
  ForeignStream& operator=(const ForeignStream&) = delete;
  ~ForeignStream() { driver_.find<CUresult(CUcontext)>("cuCtxDestroy_v2")(context_); }

  cudaStream_t stream = nullptr;

 private:
  cuda::SharedLibrary driver_{"libcuda.so.1"};
  CUcontext context_ = nullptr;
};

TEST_F(CallersStreams, AForeignStreamIsRefusedBeforeAnythingIsLaunched) {
  if (ranks() > 1) GTEST_SKIP() << "one rank is enough";
  EXPECT_CUDA(cudaSetDevice(0));
  Plan<Complex> plan(Context({Device::cuda(0), Device::cuda(0)}), {size});
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  const Grid values = random_grid(size, false, 1);
  field.scatter_from(narrow<Complex>(values).data());
  const ForeignStream foreign;
  EXPECT_TRUE(says(error_of([&] { plan.forward(field, spectrum, {nullptr, foreign.stream}); }),
                   "stream 1 cannot take the work of GPU 0"));
  EXPECT_EQ(spectrum.norm(), 0);
  plan.forward(field, spectrum);
  EXPECT_LT(error_in(spectrum, reference_forward(values, false)), 2e-15);
}

}  // namespace
}  // namespace hyfft::test::stream_tests
