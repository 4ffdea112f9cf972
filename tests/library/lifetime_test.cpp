// Before MPI_Init and after MPI_Finalize, so a program of its own with one test.
#include <gtest/gtest.h>

#include <hyfft/hyfft.hpp>
#include <optional>

namespace {

int live_communicators = 0;

}  // namespace

extern "C" {

int MPI_Comm_dup(MPI_Comm original, MPI_Comm* made) {
  ++live_communicators;
  return PMPI_Comm_dup(original, made);
}

int MPI_Comm_free(MPI_Comm* communicator) {
  --live_communicators;
  return PMPI_Comm_free(communicator);
}
}

namespace {

TEST(Lifetime, NeedsNoMpiAloneLeaksNoCommunicatorAndOutlivesMpi) {
  const std::vector host{hyfft::Device::host(), hyfft::Device::host()};
  {
    hyfft::Plan<double> plan(hyfft::Context(host), {2, 2, 1});
    auto field = plan.make_field();
    auto spectrum = plan.make_spectrum();
    field.scatter_from(std::vector<double>{1, 2, 3, 5}.data());
    plan.forward(field, spectrum);
    std::vector<std::complex<double>> modes(4);
    spectrum.gather_to(modes.data());
    EXPECT_EQ(modes, (std::vector<std::complex<double>>{11, -3, -5, 1}));
  }
  EXPECT_THROW(hyfft::Context(MPI_COMM_WORLD, host), hyfft::Error);

  MPI_Init(nullptr, nullptr);
  std::optional<hyfft::Plan<float>> plan;
  {
    const hyfft::Context context(MPI_COMM_WORLD, host);
    plan.emplace(context, hyfft::Problem{{8, 8, 8}});
    const int before = live_communicators;
    for (int i = 0; i < 5000; ++i) plan.emplace(context, hyfft::Problem{{8, 8, 8}});
    EXPECT_EQ(live_communicators, before);
  }
  auto field = plan->make_field();
  auto spectrum = plan->make_spectrum();
  MPI_Finalize();
  EXPECT_THROW(plan->forward(field, spectrum), hyfft::Error);
  plan.reset();
}

}  // namespace
