// The decisions about MPI, GPUs and cores, on invented machines.
#include "comm/route.hpp"
#include "comm/topology.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test {
namespace {

std::vector<Device> gpus(std::initializer_list<int> ordinals) {
  std::vector<Device> list;
  for (const int ordinal : ordinals) list.push_back(Device::cuda(ordinal));
  return list;
}

TEST(UnitRoute, AutomaticTakesTheBestThatIsKnownToWork) {
  const auto route = [](const MpiAbilities& mpi, const std::vector<Device>& parts,
                        Peer peer = Peer::automatic) {
    return choose_route(MpiRoute::automatic, peer, mpi, parts).route;
  };
  EXPECT_EQ(route({"", true, true}, gpus({0, 1})), MpiRoute::direct);
  EXPECT_EQ(route({"", true, false}, gpus({0})), MpiRoute::direct);
  EXPECT_EQ(route({"", true, false}, gpus({0, 1})), MpiRoute::gateway);
  EXPECT_EQ(route({"", true, false}, gpus({0, 1}), Peer::off), MpiRoute::staged);
  EXPECT_EQ(route({"", false, false}, gpus({0})), MpiRoute::staged);
  EXPECT_EQ(route({"", std::nullopt, false}, gpus({0})), MpiRoute::staged);
  EXPECT_EQ(route({"", false, false}, {Device::host()}), MpiRoute::direct);
}

TEST(UnitRoute, RefusesGpuMemoryOnlyForAnMpiThatSaysNo) {
  for (const MpiRoute route : {MpiRoute::direct, MpiRoute::gateway}) {
    EXPECT_TRUE(says(error_of([&] { choose_route(route, Peer::automatic, {"Plain MPI", false}, gpus({0})); }),
                     "Plain MPI says that it is not CUDA-aware"));
    EXPECT_EQ(choose_route(route, Peer::automatic, {"", std::nullopt}, gpus({0})).route, route);
  }
}

TEST(UnitRoute, RefusesAGatewayWhenCopiesBetweenGpusAreOff) {
  EXPECT_TRUE(says(error_of([] { choose_route(MpiRoute::gateway, Peer::off, {"", true}, gpus({0, 1})); }),
                   "HYFFT_PEER is off"));
}

TEST(UnitTopology, RanksShareTheGpusThatTheySeeAlike) {
  const std::vector<std::string> four{"a", "b", "c", "d"};
  EXPECT_EQ(share_gpus({four}, 0), gpus({0, 1, 2, 3}));
  EXPECT_EQ(share_gpus({four, four}, 1), gpus({2, 3}));
  EXPECT_EQ(share_gpus({four, four, four}, 2), gpus({2, 3}));
  EXPECT_EQ(share_gpus({{"a", "b"}, {"c", "d"}}, 1), gpus({0, 1}));
  EXPECT_EQ(share_gpus({{"a", "b"}, {"b", "a"}}, 1), gpus({0}));
  EXPECT_EQ(share_gpus({{"a"}, {"a"}, {"a"}}, 1), gpus({0}));
  EXPECT_EQ(share_gpus({four, {}}, 1), gpus({}));
}

TEST(UnitTopology, WarnsOnlyWhenUnbindingWouldHelp) {
  EXPECT_TRUE(says(warn_about_binding({4, 64}, 4).value_or(""), "--bind-to none"));
  EXPECT_FALSE(warn_about_binding({5, 64}, 4));
  EXPECT_FALSE(warn_about_binding({2, 2}, 4));
}

}  // namespace
}  // namespace hyfft::test
