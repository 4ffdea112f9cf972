// Uses the library before MPI_Init and after MPI_Finalize, so this is a program of its own with one test.
#include <gtest/gtest.h>
#include <malloc.h>

#include <functional>
#include <hyfft/hyfft.hpp>
#include <optional>

namespace {

int live_communicators = 0;

}  // namespace

extern "C" {

int MPI_Comm_idup(MPI_Comm original, MPI_Comm* made, MPI_Request* request) {
  ++live_communicators;
  return PMPI_Comm_idup(original, made, request);
}

int MPI_Comm_free(MPI_Comm* communicator) {
  --live_communicators;
  return PMPI_Comm_free(communicator);
}
}

namespace {

void expect_works(hyfft::Plan<double>& plan) {
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  field.scatter_from(std::vector<double>{1, 2, 3, 5}.data());
  plan.forward(field, spectrum);
  std::vector<std::complex<double>> modes(4);
  spectrum.gather_to(modes.data());
  EXPECT_EQ(modes, (std::vector<std::complex<double>>{11, -3, -5, 1}));
}

/// One object of each kind, which between them use each way of moving data between ranks.
class Survivors {
 public:
  explicit Survivors(const hyfft::Context& context)
      : slabs_(context.split(size, {0, 1, 1})),
        plan_(context, {size, slabs_}, {.ipc_ranks = 0}),
        reshape_(context, {size, slabs_, context.split(size, {1, 0, 1})},
                 {.ipc_ranks = 1, .exchange = hyfft::Exchange::alltoall}),
        halo_(context, {size, slabs_, {slabs_[0].box, slabs_[1].box}}),
        solver_(context, {size, slabs_}, {.ipc_ranks = 1}) {
    solver_.set_ewald({{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, 3});
  }

  /// Each is collective.
  std::vector<std::function<void()>> calls() {
    return {[&] { plan_.forward(field_, spectrum_); },
            [&] { reshape_.forward(field_, target_); },
            [&] { halo_.fill(field_); },
            [&] { static_cast<void>(solver_.solve_and_sum(field_, potential_)); },
            [&] { static_cast<void>(plan_.make_field()); },
            [&] { static_cast<void>(field_.norm()); }};
  }

 private:
  static constexpr hyfft::Index3 size{8, 8, 8};

  std::vector<hyfft::Layout> slabs_;
  hyfft::Plan<float> plan_;
  hyfft::Reshape<float> reshape_;
  hyfft::Halo<float> halo_;
  hyfft::PmeSolver<float> solver_;
  hyfft::Field<float> field_ = plan_.make_field();
  hyfft::Field<std::complex<float>> spectrum_ = plan_.make_spectrum();
  hyfft::Field<float> target_ = reshape_.make_target();
  hyfft::Field<float> potential_ = solver_.make_grid();
};

TEST(Lifetime, NeedsNoMpiAloneLeaksNothingAndOutlivesItsContextAndMpi) {
  const std::vector host{hyfft::Device::host(), hyfft::Device::host()};
  hyfft::Plan<double> early(hyfft::Context(host), {2, 2, 1});
  expect_works(early);
  EXPECT_THROW(hyfft::Context(MPI_COMM_WORLD, host), hyfft::Error);

  MPI_Init(nullptr, nullptr);
  std::optional<Survivors> survivors;
  {
    const hyfft::Context context(MPI_COMM_WORLD, host);
    const auto make_plans = [&](int count) {
      for (int i = 0; i < count; ++i) hyfft::Plan<float>(context, {8, 8, 8});
      return std::pair(live_communicators, mallinfo2().uordblks);
    };
    const auto [communicators, heap] = make_plans(500);
    const auto [later_communicators, later_heap] = make_plans(4500);
    EXPECT_EQ(later_communicators, communicators);
    EXPECT_LE(later_heap, heap + (1 << 18));  // what malloc keeps at hand counts as used
    survivors.emplace(context);
  }
  for (const std::function<void()>& call : survivors->calls()) call();
  hyfft::Plan<double> alone(hyfft::Context(MPI_COMM_SELF, host), {2, 2, 1});

  MPI_Finalize();
  for (const std::function<void()>& call : survivors->calls()) EXPECT_THROW(call(), hyfft::Error);
  expect_works(alone);
  const int communicators = live_communicators;
  survivors.reset();
  EXPECT_EQ(live_communicators, communicators);
}

}  // namespace
