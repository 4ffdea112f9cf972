// Which plan wins depends on the clock, so these check only what must hold of any winner.
#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "comm/bootstrap/communicator.hpp"
#include "framework/tuning/parameters.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test::tuning_tests {
namespace {

namespace fs = std::filesystem;

constexpr Index3 size{12, 10, 8};
constexpr double no_time = 0.001;  // enough to time only the estimate

// Only rank 0's folder is used, so each rank has its own.
class Tuning : public ::testing::Test {
 protected:
  [[nodiscard]] Options options(double seconds = no_time) const {
    return {.effort = Effort::measure, .cache_dir = folder_.path(), .tune_seconds = seconds};
  }

  [[nodiscard]] std::string describe(const Options& given, const Problem& problem = {size}) const {
    return Plan<float>(context_, problem, given).describe();
  }

  [[nodiscard]] std::vector<fs::path> files() const {
    std::error_code ignored;
    return {fs::directory_iterator(folder_.path() / "tuning", ignored), {}};
  }

  Folder folder_;
  Context context_{MPI_COMM_WORLD, devices(2), {.kernels = Kernels::cufft}};
};

TEST_F(Tuning, TunedPlansAreRight) {
  for (int seed = 0; seed < seeds(4); ++seed) {
    Case problem = seed % 2 == 0 ? random_case(seed, ranks(), 10) : random_convolution(seed, ranks(), 10);
    problem.options = options(0.3);
    problem.options.kernels = Kernels::cufft;
    problem.computing_parts = 0;
    SCOPED_TRACE(to_string(problem));
    seed % 2 == 0 ? run_trial(problem) : run_convolution_trial(problem);
  }
  EXPECT_EQ(files().size(), rank() == 0 ? seeds(4) : 0);
}

TEST_F(Tuning, ARankWithNoPartKeepsStepInAConvolutionOfTwoMultipliers) {
  Case problem{.size = size,
               .parts_per_rank = std::vector(ranks(), 0),
               .field = even_boxes(size, {1, 1, 1}),
               .options = options(),
               .multipliers = {Multiplier::real, Multiplier::complex}};
  problem.parts_per_rank[0] = 1;
  problem.computing_parts = 1;
  run_convolution_trial(problem);
}

TEST_F(Tuning, ASecondPlanReadsTheFileAndTimesNothing) {
  const std::string first = describe(options(0.3));
  const std::string second = describe(options(0.3));
  EXPECT_TRUE(says(first, " timings"));
  EXPECT_TRUE(says(second, "as read from"));
  EXPECT_EQ(first.substr(0, first.find("  tuned")), second.substr(0, second.find("  tuned")));
  const std::vector<std::string> all =
      Communicator(MPI_COMM_WORLD).gather(first.substr(first.find("  tuned")));
  EXPECT_EQ(std::ranges::count(all, all.front()), ranks());
}

TEST_F(Tuning, ASearchThatWasCutShortIsRepeatedGivenMoreTime) {
  EXPECT_TRUE(says(describe(options()), "from 1 timings, cut short"));
  EXPECT_TRUE(says(describe(options()), "as read from"));
  EXPECT_TRUE(says(describe(options(2 * no_time)), "cut short"));
  EXPECT_EQ(files().size(), rank() == 0 ? 1 : 0);
}

TEST_F(Tuning, AnotherProblemOrSettingHasAnotherFile) {
  Options fixed = options();
  fixed.chunks = 3;
  for (const std::string& description :
       {describe(options()), describe(fixed), describe(options(), {.size = size, .in_place = true}),
        describe(options(), {size, context_.split(size, {1, 0, 1})}),
        describe(options(), {.size = size, .borrows_scratch = true}),
        PmeSolver<float>(context_, {size}, options()).describe(),
        PmeSolver<float>(context_, {.size = size, .borrows_multiplier = true}, options()).describe()})
    EXPECT_TRUE(says(description, "from 1 timings"));
  EXPECT_EQ(files().size(), rank() == 0 ? 7 : 0);
}

TEST_F(Tuning, ADryRunAndAnEstimateTimeNothing) {
  Plan<float>::dry_run(context_, {size}, options());
  EXPECT_FALSE(says(describe({.cache_dir = folder_.path()}), "tuned"));
  EXPECT_TRUE(files().empty());
}

TEST_F(Tuning, ADamagedOrForeignFileIsAWarningAndStays) {
  static_cast<void>(describe(options()));
  const fs::path path = rank() == 0 ? files().at(0) : folder_.path() / "unread";
  const std::string good = rank() == 0 ? read_file(path, 9999) : "{}";
  const auto with = [&](const char* key, const nlohmann::json& value) {
    nlohmann::json object = nlohmann::json::parse(good);
    object[key] = value;
    return object.dump();
  };
  const std::vector<std::pair<std::string, const char*>> cases{
      {good.substr(0, good.size() / 2), "not JSON"},
      {"", "not JSON"},
      {with("hyfft_tuning", 2), "reads version 1"},
      {with("machine", "theirs"), "its 'machine' is \"theirs\""},
      {with("colour", "red"), "'colour' is not a key"},
      {with("chunks", 999), "valid values are"},
      {with("cut", 7), "0 or 1"},
      {with("stages", "9:9"), "no stages '9:9'"}};
  for (const auto& [text, cause] : cases) {
    write_file(path, text);
    ::testing::internal::CaptureStderr();
    const std::string description = describe(options());
    EXPECT_EQ(bool(says(::testing::internal::GetCapturedStderr(), cause)), rank() == 0) << cause;
    EXPECT_TRUE(says(description, "from 1 timings"));
    EXPECT_EQ(read_file(path, 9999), text);
  }
}

TEST_F(Tuning, AFolderThatCannotBeWrittenIsAWarning) {
  write_file(folder_.path() / "tuning", "in the way");
  ::testing::internal::CaptureStderr();
  EXPECT_TRUE(says(describe(options()), "the tuning is not saved"));
  EXPECT_EQ(bool(says(::testing::internal::GetCapturedStderr(), "cannot save the tuning file")), rank() == 0);
}

TEST_F(Tuning, OnlyOpenSettingsAreTuned) {
  const detail::ContextState context{.communicator = Communicator(MPI_COMM_WORLD),
                                     .node_info = {.mpi = find_mpi_abilities()},
                                     .devices = devices(2)};
  const auto is_tuned = [&](const Options& given, const char* name) {
    const detail::Request request{&context, {}, {size}, given};
    return std::ranges::any_of(tuning::list_parameters(request, make_outline(request)),
                               [&](const tuning::TuningParameter& parameter) {
                                 return !parameter.alternatives.empty() &&
                                        parameter.alternatives.front().contains(name);
                               });
  };
  EXPECT_TRUE(is_tuned({.ipc_ranks = 1}, "chunks"));
  EXPECT_FALSE(is_tuned({.chunks = 2, .ipc_ranks = 1}, "chunks"));
  EXPECT_EQ(is_tuned({.ipc_ranks = 1}, "exchange"), ranks() > 1);
  EXPECT_FALSE(is_tuned({.ipc_ranks = 1, .exchange = Exchange::p2p}, "exchange"));
  EXPECT_EQ(is_tuned({.ipc_ranks = 1}, "streams"), on_gpu());
  EXPECT_FALSE(is_tuned({.streams = rank() == 0 ? 2 : 0, .ipc_ranks = 1}, "streams"));
}

}  // namespace
}  // namespace hyfft::test::tuning_tests
