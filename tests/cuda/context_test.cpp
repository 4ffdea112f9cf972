// The caller's own CUDA contexts, and other threads that use the GPU.
#include <cuda.h>
#include <dlfcn.h>

#include <atomic>
#include <optional>
#include <thread>

#include "tests/cuda/support.hpp"

namespace hyfft::test::context_tests {
namespace {

constexpr Index3 size{48, 40, 36};

template <class Function>
Function* driver_function(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  return reinterpret_cast<Function*>(dlsym(driver, name));
}

/// It is current for as long as it lives.
class CallersContext {
 public:
  CallersContext() {
    EXPECT_EQ(driver_function<CUresult(CUcontext*, unsigned, CUdevice)>("cuCtxCreate_v2")(&context_, 0, 0),
              CUDA_SUCCESS);
  }
  CallersContext(const CallersContext&) = delete;
  CallersContext& operator=(const CallersContext&) = delete;
  ~CallersContext() { driver_function<CUresult(CUcontext)>("cuCtxDestroy_v2")(context_); }

 private:
  CUcontext context_ = nullptr;
};

void expect_right(Plan<Complex>& plan, cudaStream_t stream) {
  static unsigned seed = 0;
  const Grid values = random_grid(size, false, ++seed);
  const GpuGrid<Complex> field(size);
  const GpuGrid<Complex> spectrum(size);
  field.fill(values);
  plan.forward(field.data(), spectrum.data(), stream);
  EXPECT_LT(spectrum.take_error(reference_forward(values, false)), 1e-14);
}

TEST(CallersContext, ServesAPlanThatIsMadeInIt) {
  const CallersContext context;
  Plan<Complex> plan(one_gpu(), {size});
  for (cudaStream_t stream : {cudaStream_t{nullptr}, cudaStreamPerThread}) expect_right(plan, stream);
  expect_right(plan, CallersStream());
}

TEST(CallersContext, NoStreamOfALaterOneIsTaken) {
  Plan<Complex> plan(one_gpu(), {size});
  auto own_field = plan.make_field();
  {
    const CallersContext later;
    const GpuGrid<Complex> field(size);
    const GpuGrid<Complex> spectrum(size);
    const CallersStream created;
    const auto expect_refused = [](const std::function<void()>& call) {
      const std::string refusal = refusal_of(call);
      EXPECT_NE(refusal.find("another CUDA context"), std::string::npos) << refusal;
    };
    for (cudaStream_t stream :
         {cudaStream_t{nullptr}, cudaStreamLegacy, cudaStreamPerThread, cudaStream_t{created}})
      expect_refused([&] { plan.forward(field.data(), spectrum.data(), stream); });
    expect_refused([&] { plan.forward(field.data(), spectrum.data()); });
    expect_refused([&] { std::ignore = own_field.norm(); });
    std::vector<Complex> values(size[0] * size[1] * size[2]);
    expect_refused([&] { own_field.download(0, values.data()); });
  }
  expect_right(plan, nullptr);
}

TEST(DeviceReset, AnOldPlanIsRefusedAndItsDestructionHarmsNoNewOne) {
  std::optional<Plan<Complex>> old(std::in_place, one_gpu(), Problem{size});
  std::optional old_field = old->make_field();
  for (int call = 0; call < 3; ++call) expect_right(*old, nullptr);
  EXPECT_CUDA(cudaDeviceReset());

  Plan<Complex> plan(one_gpu(), {size});
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  const std::string refusal = refusal_of([&] { old->forward(field, spectrum); });
  EXPECT_NE(refusal.find("has been reset"), std::string::npos) << refusal;
  old_field.reset();
  old.reset();
  EXPECT_EQ(field.norm(), 0);
  expect_right(plan, nullptr);
}

// A plan builds its graphs in its second call. Were that a capture, the other thread would be refused, or
// crash.
TEST(OtherThread, MaySynchroniseTheDeviceAtAnyTime) {
  const Grid values = random_grid(size, false, 1);
  const Grid expected = reference_forward(values, false);
  const GpuGrid<Complex> field(size);
  const GpuGrid<Complex> spectrum(size);
  const CallersStream stream;
  field.fill(values);
  std::atomic<int> refusals = 0;
  const std::jthread other([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::yield())
      refusals += cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
  });
  for (int round = 0; round < 60; ++round) {
    Plan<Complex> plan(one_gpu(), {size}, {.kernels = round % 2 == 0 ? Kernels::own : Kernels::cufft});
    for (int call = 0; call < 3; ++call) plan.forward(field.data(), spectrum.data(), cudaStream_t{stream});
    EXPECT_LT(spectrum.take_error(expected), 1e-14);
  }
  EXPECT_EQ(refusals, 0);
}

}  // namespace
}  // namespace hyfft::test::context_tests
