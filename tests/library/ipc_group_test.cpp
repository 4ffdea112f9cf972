// Ranks of one node that share their communication buffers.
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <memory>
#include <optional>

#include "comm/topology/link_test.hpp"
#include "kernels/device/devices.hpp"
#include "kernels/host/host_part.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test::ipc_group_tests {
namespace {

class IpcGroup : public ::testing::Test {
 protected:
  void SetUp() override {
    if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  }

  static constexpr Index3 size{12, 12, 8};
  const Options shared_{.ipc_ranks = 0};
  const Context context_{MPI_COMM_WORLD, devices(1)};
};

/// Lowers the limit on file descriptors, and uses up all below it. With a limit of zero, MPI's own threads
/// could not even poll.
class NoMoreFiles {
 public:
  NoMoreFiles() {
    getrlimit(RLIMIT_NOFILE, &usual_);
    const rlimit few{256, usual_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &few);
    for (int file = dup(STDERR_FILENO); file >= 0; file = dup(STDERR_FILENO)) files_.push_back(file);
  }
  NoMoreFiles(const NoMoreFiles&) = delete;
  NoMoreFiles& operator=(const NoMoreFiles&) = delete;
  ~NoMoreFiles() {
    for (const int file : files_) close(file);
    setrlimit(RLIMIT_NOFILE, &usual_);
  }

 private:
  rlimit usual_{};
  std::vector<int> files_;
};

bool has_time_sliced_gpu() {
  const Parts parts = open_parts(devices(1));
  const Part::Scope scope(*parts[0]);
  return on_gpu() && !parts[0]->is_under_mps() && std::ssize(find_gpus().visible) < ranks();
}

Index count_open_files() { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); }

TEST_F(IpcGroup, IsPlannedAsOneRankWithThatManyParts) {
  const Plan<float> plan(context_, {size}, shared_);
  const Footprint alone = Plan<float>::dry_run(Context(devices(ranks())), {size});
  EXPECT_TRUE(says(plan.describe(), "by IPC: peer stores and loads"));
  EXPECT_FALSE(says(plan.describe(), "between ranks"));
  EXPECT_EQ(plan.footprint().workspace_bytes, alone.workspace_bytes);
  EXPECT_EQ(plan.footprint().exchanged_bytes, alone.exchanged_bytes);
  for (const Options& apart : {Options{.peer = Peer::off, .ipc_ranks = 0}, Options{.ipc_ranks = 1}})
    EXPECT_TRUE(says(Plan<float>(context_, {size}, apart).describe(), "between ranks"));
}

TEST_F(IpcGroup, ManyCallsOfRanksWithTheirOwnNumbersOfStreams) {
  for (const Peer peer : {Peer::store, Peer::copy}) {
    Case problem = open_case(size, Element::complex32, 2);
    problem.options = {.streams = 1 + rank(), .chunks = 5, .peer = peer, .ipc_ranks = 0};
    run_trial(problem, 10);
  }
}

TEST_F(IpcGroup, ATimeoutNamesTheRankThatIsLate) {
  Plan<float> plan(context_, {size}, {.timeout = 2, .ipc_ranks = 0});
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  if (rank() == 0) {
    EXPECT_TRUE(says(error_of([&] { plan.forward(field, spectrum); }), "waited 2 s for rank 1"));
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

// Its steps are enqueued by then, so the others wait in their queues.
TEST_F(IpcGroup, ATimeoutEndsTheWaitForARankThatFreezesInACall) {
  if (on_gpu()) GTEST_SKIP() << "a GPU works on while its process is frozen";
  Plan<float> plan(context_, {{96, 96, 96}}, {.timeout = 2, .ipc_ranks = 0});
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  if (rank() == 1) {
    signal(SIGVTALRM, [](int /*signal*/) { sleep(3); });
    const itimerval soon{{}, {0, 30'000}};
    setitimer(ITIMER_VIRTUAL, &soon, nullptr);
  }
  const std::string error = error_of([&] {
    for (int call = 0; call < 2000; ++call) plan.forward(field, spectrum);
  });
  EXPECT_TRUE(says(error, "waited 2 s for rank"));
}

TEST_F(IpcGroup, ARankInAnotherCallIsAnError) {
  Plan<float> plan(context_, {size}, shared_);
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  const std::string error = error_of([&] {
    for (int call = 0; call < 2; ++call)
      rank() == 0 ? plan.backward(spectrum, field) : plan.forward(field, spectrum);
  });
  EXPECT_TRUE(says(error, "is in another call"));
}

/// Calls with streams return with their work still queued, on host parts too.
class QueuedCalls : public IpcGroup {
 protected:
  using Complex = std::complex<double>;

  void SetUp() override {
    IpcGroup::SetUp();
    if (IsSkipped()) return;
    if (has_time_sliced_gpu()) GTEST_SKIP() << "ranks that share a GPU without MPS wait on the host";
    plan_ =
        std::make_unique<Plan<Complex>>(context_, Problem{.size = size, .computing_parts = ranks()}, shared_);
    field_ = std::make_unique<Field<Complex>>(plan_->make_field());
    field_->scatter_from(narrow<Complex>(values_).data());
    for (int call = 0; call < 2; ++call) spectra_.push_back(plan_->make_spectrum());
    leaves_host_calls_queued = true;
  }
  void TearDown() override { leaves_host_calls_queued = false; }

  void forward(int call) { plan_->forward(*field_, spectra_[call], std::vector<Stream>(1)); }

  /// The largest error of this rank's modes, which is infinite if all are NaN.
  [[nodiscard]] double own_error(int call) const {
    const Layout layout{spectra_[call].layouts()[0].box};
    std::vector<Complex> modes(layout.box.volume());
    spectra_[call].download(0, modes.data());
    if (std::ranges::all_of(modes, [](Complex mode) { return std::isnan(mode.real()); })) return INFINITY;
    const Grid expected = reference_forward(values_, false);
    double sum = 0;
    for_each_point(layout.box, [&](const Index3& point) {
      sum += std::norm(modes[layout.offset(point)] - Complex(expected[point]));
    });
    return std::sqrt(sum);
  }

  const Variable barriers_{"HYFFT_MPS_BARRIERS", "on"};
  const Grid values_ = random_grid(size, false, 1);
  std::unique_ptr<Plan<Complex>> plan_;
  std::unique_ptr<Field<Complex>> field_;
  std::vector<Field<Complex>> spectra_;
};

TEST_F(QueuedCalls, ReturnBeforeTheOtherRanksHaveMadeTheirs) {
  plan_->forward(*field_, spectra_[1]);  // loading kernels could wait for the GPU
  for (int caller = 0; caller < ranks(); ++caller) {
    if (caller == rank()) forward(0);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  plan_->synchronize();
  EXPECT_LT(own_error(0), 1e-11);
}

// The buffers still hold the first call's data, from which the second would compute the right result.
TEST_F(QueuedCalls, ARefusalSparesTheCallBeforeAndGivesTheOthersNanAndItsCause) {
  plan_->forward(*field_, spectra_[1]);
  if (rank() != 0) {
    forward(0);
    forward(1);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank() == 0) forward(0);
  const std::string error = error_of([&] {
    if (rank() == 0) plan_->forward(static_cast<const Complex*>(nullptr), spectra_[1]);
    plan_->synchronize();
  });
  EXPECT_TRUE(says(error, "rank 0: field array 0 is null"));
  EXPECT_LT(own_error(0), 1e-11);
  EXPECT_EQ(std::isinf(own_error(1)), rank() != 0);
  EXPECT_TRUE(says(error_of([&] { forward(0); }), "cannot be used after its failure"));
}

TEST_F(QueuedCalls, ARankThatDestroysItsPlanEndsTheWaitOfTheOthers) {
  plan_->forward(*field_, spectra_[1]);
  if (rank() != 0) forward(0);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank() == 0) {
    plan_.reset();
  } else {
    EXPECT_TRUE(says(error_of([&] { plan_->synchronize(); }), "rank 0: this plan was destroyed there"));
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST_F(IpcGroup, RanksDestroyAPlanWhenTheyLikeAndLoseNothing) {
  const auto files_after_a_plan = [&] {
    std::optional<Plan<float>> plan(std::in_place, context_, Problem{size}, shared_);
    for (int destroyer = 0; destroyer < ranks(); ++destroyer) {
      if (destroyer == rank()) plan.reset();
      MPI_Barrier(MPI_COMM_WORLD);
    }
    return count_open_files();
  };
  const Index files = files_after_a_plan();
  files_after_a_plan();
  EXPECT_EQ(files_after_a_plan(), files);
}

TEST_F(IpcGroup, ARankThatCannotShareLeavesItToMpiUnlessIpcWasAskedFor) {
  if (on_gpu()) GTEST_SKIP() << "CUDA needs files of its own";
  const Variable automatic("HYFFT_IPC_RANKS", "auto");
  std::optional<NoMoreFiles> shortage;
  if (rank() == 1) shortage.emplace();
  const Plan<float> plan(context_, {size}, {.log = Log::off});
  const auto refusal = fails_alike_everywhere([&] { Plan<float>(context_, {size}, {.peer = Peer::store}); },
                                              "rank 1 cannot share memory");
  shortage.reset();
  EXPECT_TRUE(says(plan.describe(), "rank 1 cannot share memory"));
  EXPECT_TRUE(says(plan.describe(), "between ranks"));
  EXPECT_TRUE(refusal);
}

TEST_F(IpcGroup, ItsLinksAreTestedOnceInAContext) {
  if (on_gpu()) GTEST_SKIP() << "CUDA needs files of its own";
  const auto dry_run = [&] { Plan<float>::dry_run(context_, {size}, {.peer = Peer::store, .ipc_ranks = 0}); };
  dry_run();
  const NoMoreFiles shortage;
  EXPECT_EQ(error_of(dry_run), "no error");
}

TEST(LinkTest, SeesAPatternThatIsMissingOrGarbled) {
  const Parts parts = open_parts(devices(2));
  EXPECT_TRUE(find_broken_links(parts).empty());
  ASSERT_TRUE(parts[0]->connect(*parts[1]));
  const Target target(*parts[1], 2);
  write_pattern(*parts[0], 1, target.address());
  EXPECT_FALSE(target.holds_pattern_of(0));
  EXPECT_TRUE(target.holds_pattern_of(1));
  write_pattern(*parts[0], 0, target.address() + 16);
  EXPECT_FALSE(target.holds_pattern_of(1));
}

}  // namespace
}  // namespace hyfft::test::ipc_group_tests
