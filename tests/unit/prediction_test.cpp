// Predictions for described machines, and the defaults that follow from them.
#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/support/predictions.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::prediction_units {
namespace {

using Complex = std::complex<float>;
using model::Hardware;

Hardware shipped(const char* name) {
  return model::read_hardware(fmt::format("{}/{}.json", HYFFT_MACHINES, name));
}

TEST(UnitPrediction, EveryShippedMachinePredicts) {
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator(HYFFT_MACHINES)) {
    const auto report =
        nlohmann::json::parse(Plan<float>::predict(Context::imagine(file.path()), {{256, 256, 256}}));
    EXPECT_GT(report["seconds"], 0) << file;
    ++files;
  }
  EXPECT_GE(files, 5);
}

TEST(UnitPrediction, CountsBytesAndKeepsToTheMemoryBounds) {
  constexpr Index3 size{512, 512, 1024};
  constexpr Index share_bytes = Index{1} << 27;
  const Context context = Context::imagine(HYFFT_MACHINES "/dgx-a100.json", 16);
  const auto predict = [&](const Index3& field, const Index3& spectrum) {
    return nlohmann::json::parse(
        Plan<Complex>::predict(context, {size, context.split(size, field), context.split(size, spectrum)}));
  };
  const nlohmann::json slabs = predict({0, 1, 1}, {1, 0, 1});
  EXPECT_EQ(slabs["nodes"], 2);
  EXPECT_EQ(slabs["exchanged_bytes"], 15 * share_bytes);
  EXPECT_EQ(slabs["network_bytes"], 4 * share_bytes);
  const Problem narrow{.size = size,
                       .field = context.split(size, {0, 1, 1}),
                       .spectrum = context.split(size, {1, 0, 1}),
                       .wire = Wire::narrow};
  EXPECT_EQ(nlohmann::json::parse(Plan<Complex>::predict(context, narrow))["exchanged_bytes"],
            (7 + 4) * share_bytes);
  EXPECT_GT(slabs["workspace_bytes"], share_bytes);
  EXPECT_LE(slabs["workspace_bytes"], 1.3 * share_bytes);
  EXPECT_EQ(slabs["memory_bytes"], slabs["workspace_bytes"].get<Index>() + 2 * share_bytes);
  EXPECT_LE(predict({0, 0, 1}, {1, 0, 0})["workspace_bytes"], 2.3 * share_bytes);
}

// With bricks, a kernel may both load from peers and store to them.
TEST(UnitPrediction, NoPlanIsFasterThanItsBytesCanCrossTheLinks) {
  const Context context = Context::imagine(HYFFT_MACHINES "/dgx-h100.json", 8);
  for (const Index side : {384, 512, 1024}) {
    const Index3 size{side, side, side};
    const auto bricks = context.split(size, {0, 0, 0});
    const auto report = nlohmann::json::parse(Plan<Complex>::predict(context, {size, bricks, bricks}));
    EXPECT_GE(report["seconds"], report["exchanged_bytes"].get<double>() / 8 / shipped("dgx-h100").peer_rate)
        << side;
  }
}

TEST(UnitPrediction, RefusesWhatItCannotDo) {
  const std::string workstation = HYFFT_MACHINES "/pcie-workstation.json";
  const Context context = Context::imagine(workstation);
  Problem problem{{8, 8, 8}, context.split({8, 8, 8}, {0, 1, 1})};
  EXPECT_TRUE(says(error_of([&] { Plan<float>(context, problem); }), "only imagined"));
  EXPECT_TRUE(
      says(error_of([&] { Plan<float>::predict(Context({Device::host()}), problem); }), "Context::imagine"));
  EXPECT_TRUE(says(error_of([&] { Context::imagine(workstation, 3); }), "describes no network"));
  EXPECT_TRUE(says(error_of([&] { Context::imagine(workstation, -1); }), "1 to 16384"));
  problem.field[1].device = problem.field[0].device;
  EXPECT_TRUE(says(error_of([&] { Plan<float>::predict(context, problem); }), "a different one of the GPUs"));
  problem.field.pop_back();
  EXPECT_TRUE(says(error_of([&] { Plan<float>::predict(context, problem); }), "leave a gap"));
}

TEST(UnitPrediction, TakesTheRouteAndTheLinksThatAPlanWouldGet) {
  const auto topology = [](const Hardware& hardware, const Settings& settings = {}) {
    ImaginedJob job = cube_on(hardware, 8, 32, false);
    job.settings = settings;
    return imagine_plan(job).topology;
  };
  using enum model::CudaAwareMpi;
  EXPECT_EQ(topology({.cuda_aware_mpi = several_gpus}).route, MpiRoute::direct);
  EXPECT_EQ(topology({.cuda_aware_mpi = one_gpu}).route, MpiRoute::staged);
  EXPECT_EQ(topology({.ranks_per_node = 4, .cuda_aware_mpi = one_gpu}).route, MpiRoute::direct);
  EXPECT_EQ(topology({.ranks_per_node = 4, .cuda_aware_mpi = no}).route, MpiRoute::staged);
  EXPECT_EQ(topology({.cuda_aware_mpi = no}, {.exchange = Exchange::nccl}).route, MpiRoute::direct);
  EXPECT_TRUE(says(error_of([&] { topology({.cuda_aware_mpi = no}, {.mpi_route = MpiRoute::direct}); }),
                   "the machine file's MPI says that it is not CUDA-aware"));

  EXPECT_EQ(topology({}).peer, Peer::store);
  EXPECT_EQ(topology({.peer_stores_pay = false}).peer, Peer::copy);
  EXPECT_EQ(topology({.ranks_per_node = 4}).ipc_groups.ranks(), 2);
  EXPECT_EQ(topology({.ranks_per_node = 4}, {.ipc_ranks = 3}).ipc_groups.ranks(), 4);
  EXPECT_EQ(topology({.ranks_per_node = 4, .peer_rate = 0}).ipc_groups.ranks(), 8);
  EXPECT_EQ(topology({.ranks_per_node = 4}, {.peer = Peer::off}).route, MpiRoute::staged);
}

TEST(UnitPrediction, ComparesTheWaysToLaunch) {
  const auto report = nlohmann::json::parse(
      Plan<Complex>::predict(Context::imagine(HYFFT_MACHINES "/perlmutter.json", 8), {{512, 512, 512}}));
  std::vector<std::string> launches;
  for (const nlohmann::json& launch : report["launches"]) {
    launches.push_back(fmt::format("{} {} {} {}", launch["ranks_per_node"].get<int>(),
                                   launch["exchange"].get<std::string>(), launch["route"].get<std::string>(),
                                   launch["cards"].get<int>()));
  }
  ASSERT_EQ(launches, (std::vector<std::string>{"1 p2p staged 1", "4 p2p direct 4", "1 nccl direct 4"}));
  const double own = report["seconds"];
  EXPECT_EQ(report["launches"][0]["seconds"], own);
  EXPECT_LT(report["launches"][1]["seconds"], own / 3);
  EXPECT_LT(report["launches"][2]["seconds"], own / 3);
}

TEST(UnitPrediction, AGridOnOneGpuIsSharedOnlyIfTheLinksAreFastEnough) {
  const auto computing = [](const Hardware& hardware) {
    ImaginedJob job = cube_on(hardware, hardware.gpus_per_node, 512, false);
    job.task.field.resize(hardware.gpus_per_node);
    job.task.field[0] = planner::block_of({{}, job.task.size});
    job.task.spectrum = job.task.field;
    return imagine_plan(job).task.computing.size();
  };
  for (const char* name : {"dgx-a100", "dgx-h100", "gh200", "perlmutter", "pcie-workstation"})
    EXPECT_EQ(computing(shipped(name)), 1) << name;
  EXPECT_EQ(computing({.peer_rate = 1e13, .pass_ratio = 10}), 4);
  EXPECT_EQ(computing({.peer_rate = 1e10, .pass_ratio = 10}), 1);
}

TEST(UnitPrediction, DefaultsAreNearTheBestAndOneRankPerNodeIsNearOnePerGpu) {
  for (const auto& [name, gpus, side, has_slabs] :
       {std::tuple{"dgx-h100", 32, 1024, true}, {"perlmutter", 128, 1024, false}}) {
    const ImaginedJob job = with_all_cards(cube_on(shipped(name), gpus, side, has_slabs));
    const ImaginedPlan plan = imagine_plan(job);
    const double seconds = seconds_of(plan);
    EXPECT_LE(seconds, 1.1 * least_forced_seconds(plan)) << name;
    EXPECT_LE(seconds, 1.15 * seconds_of(imagine_plan(with_a_rank_per_gpu(job)))) << name;
  }
}

}  // namespace
}  // namespace hyfft::test::prediction_units
