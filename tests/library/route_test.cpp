// The route between ranks keeps off links that are off, broken or untested. The GPUs here are mocks.
#include "framework/setup/ipc_group_view.hpp"
#include "tests/support/mock_gpu.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::route_tests {
namespace {

class Links : public ::testing::Test {
 protected:
  MockGpu& add_gpu() { return add_gpu(2 * rank() + static_cast<int>(resources_.parts.size())); }

  MockGpu& add_gpu(int ordinal) {
    const auto number = static_cast<int>(resources_.parts.size());
    auto gpu = std::make_unique<MockGpu>(ordinal, number);
    placement_.devices.push_back(gpu->device());
    return static_cast<MockGpu&>(*resources_.parts.emplace_back(std::move(gpu)));
  }

  IpcGroupView view(const Options& options) {
    IpcGroupView found;
    placement_.machine = planner::Machine(std::vector(ranks(), static_cast<int>(resources_.parts.size())));
    resources_.communicator.agree(
        [&] { found = make_ipc_group_view(resources_, placement_, resolve(options), node_info_); });
    return found;
  }

  void expect_refused(Options options, MpiRoute route, const std::string& words) {
    options.mpi_route = route;
    EXPECT_TRUE(fails_alike_everywhere([&] { view(options); }, words));
  }

  const Variable automatic_{"HYFFT_IPC_RANKS", "auto"};
  PlanResources resources_{Communicator(MPI_COMM_WORLD)};
  Placement placement_;
  NodeInfo node_info_{MpiAbilities{"Mock MPI", true, true}};
};

class LinksBetweenRanks : public Links {
 protected:
  void SetUp() override {
    if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  }

  MockGpu& gpu_ = add_gpu();
};

TEST_F(LinksBetweenRanks, ThatPassTheirTestCarryGpuMemory) {
  EXPECT_EQ(view({.ipc_ranks = 1}).rank.route, MpiRoute::direct);
}

TEST_F(LinksBetweenRanks, ThatDropStoresAreNeverUsed) {
  for (const int ipc_ranks : {0, 1}) {
    node_info_.link_history.clear();
    gpu_.drops_stores_to_other_ranks = rank() == 0;
    const IpcGroupView found = view({.ipc_ranks = ipc_ranks});
    EXPECT_EQ(found.ipc_groups.count(), ranks());
    EXPECT_EQ(found.rank.route, MpiRoute::staged);
    EXPECT_TRUE(says(found.route_reason, "the link from rank 0 to rank"));

    gpu_.drops_stores_to_other_ranks = false;  // a link that fails only now and then
    for (const MpiRoute route : {MpiRoute::direct, MpiRoute::gateway})
      expect_refused({.ipc_ranks = ipc_ranks}, route, "garbles data");
  }
}

TEST_F(LinksBetweenRanks, ThatAreOffAreNeverUsed) {
  EXPECT_EQ(view({.peer = Peer::off}).rank.route, MpiRoute::staged);
  expect_refused({.peer = Peer::off}, MpiRoute::direct, "HYFFT_PEER is off");
}

TEST_F(LinksBetweenRanks, ThatCannotBeTestedAreUsedOnlyOnRequest) {
  gpu_.refused_openings = rank() == 1 ? 1000 : 0;
  const IpcGroupView found = view({.ipc_ranks = 1});
  EXPECT_EQ(found.rank.route, MpiRoute::staged);
  EXPECT_TRUE(says(found.route_reason, "rank 1 cannot test its links"));
  EXPECT_EQ(view({.mpi_route = MpiRoute::direct, .ipc_ranks = 1}).rank.route, MpiRoute::direct);
}

/// Gives the GPU peer access only within its set of `size` consecutive ranks. The test of the links opens the
/// memory of the other ranks in their order.
void link_in_sets(MockGpu& gpu, int size) {
  for (int other = 0; other < ranks(); ++other) {
    if (other / size != rank() / size)
      gpu.openings_without_peer_access.push_back(other - (other > rank() ? 1 : 0));
  }
}

TEST_F(LinksBetweenRanks, WithoutPeerAccessLeaveGpuMemoryToMpi) {
  link_in_sets(gpu_, 1);
  const IpcGroupView found = view({});
  EXPECT_EQ(found.ipc_groups.count(), ranks());
  EXPECT_EQ(found.ipc_groups.obstacle, "rank 0 has no peer access to rank 1");
  EXPECT_EQ(found.rank.route, MpiRoute::direct);
  EXPECT_TRUE(fails_alike_everywhere([&] { view({.peer = Peer::store}); }, "no peer access"));
}

TEST_F(LinksBetweenRanks, ThatJoinPairsMakeAnIpcGroupOfEachPair) {
  link_in_sets(gpu_, 2);
  const IpcGroupView found = view({});
  EXPECT_EQ(found.ipc_groups.count(), (ranks() + 1) / 2);
  EXPECT_EQ(found.ipc_groups.mine, rank() / 2);
  EXPECT_EQ(found.rank.route, MpiRoute::direct);
}

TEST_F(LinksBetweenRanks, ThatJoinPairsAreStillTested) {
  link_in_sets(gpu_, 2);
  gpu_.drops_stores_to_other_ranks = rank() == 0;
  const IpcGroupView found = view({});
  EXPECT_EQ(found.ipc_groups.count(), ranks());
  EXPECT_EQ(found.rank.route, MpiRoute::staged);
}

TEST_F(LinksBetweenRanks, AreTestedEvenAfterOneCouldNotBeOpened) {
  add_gpu();
  gpu_.refused_openings = rank() == 0 ? 1 : 0;
  gpu_.drops_stores_to_other_ranks = rank() == 0;
  expect_refused({.ipc_ranks = 1}, MpiRoute::direct, "garbles data");
}

// The ranks alternate between two nodes, so no two consecutive ranks share one.
TEST_F(LinksBetweenRanks, MatterOnlyOnTheirOwnNode) {
  node_info_.node = rank() % 2;
  gpu_.drops_stores_to_other_ranks = rank() == 0;
  const bool has_broken_link = node_info_.node == 0 && ranks() > 2;
  EXPECT_EQ(view({}).rank.route, has_broken_link ? MpiRoute::staged : MpiRoute::direct);
  node_info_.node = rank();
  EXPECT_EQ(view({.peer = Peer::off}).rank.route, MpiRoute::direct);
}

TEST_F(LinksBetweenRanks, CarryGpuMemoryEvenIfNodesAreJoinedByTcp) {
  node_info_.mpi.value().uses_tcp_between_nodes = true;
  EXPECT_EQ(view({.ipc_ranks = 1}).rank.route, MpiRoute::direct);
  node_info_.node = rank();
  EXPECT_TRUE(says(view({}).route_reason, "TCP"));
}

TEST_F(LinksBetweenRanks, AnMpiThatTakesOneGpuNeverGetsASecond) {
  if (on_gpu()) GTEST_SKIP() << "a mock would take the real GPU's place";
  node_info_ = {MpiAbilities{"Mock MPI", true, false}, rank()};
  EXPECT_EQ(view({}).rank.route, MpiRoute::direct);
  resources_.parts.front() = std::make_unique<MockGpu>(2 * rank() + 1);
  EXPECT_EQ(view({}).rank.route, MpiRoute::staged);
}

TEST_F(Links, ThatFailOneWayAreUsedNeitherWay) {
  node_info_.node = rank();
  add_gpu().garbles_copies = true;
  add_gpu();
  ASSERT_EQ(find_broken_links(resources_.parts).size(), 1);
  const IpcGroupView found = view({});
  EXPECT_EQ(found.rank.links[0][1], Peer::off);
  EXPECT_EQ(found.rank.links[1][0], Peer::off);
  EXPECT_EQ(found.rank.route, MpiRoute::direct);
  expect_refused({}, MpiRoute::gateway, "garbles data");
  expect_refused({.peer = Peer::copy}, MpiRoute::automatic, "garbles data");
}

/// Here an address has three letters, for a PCIe switch, a pair on NVLink, and a GPU.
LinkKind kind_by_letters(const std::string& from, const std::string& to) {
  if (from == to) return LinkKind::same_device;
  if (from[1] == to[1]) return LinkKind::nvlink;
  return from[0] == to[0] ? LinkKind::pcie_switch : LinkKind::host_bridge;
}

TEST_F(Links, WithinARankCarryStoresUnlessTheyCrossACpu) {
  using enum Peer;
  node_info_.node = rank();
  node_info_.kind_of_link = kind_by_letters;
  for (const char* address : {"apu", "apu", "bpv", "aqw", "brx"}) add_gpu().address = address;
  EXPECT_EQ(view({}).rank.links[0], (std::vector{store, store, store, store, copy}));
  EXPECT_EQ(view({}).rank.links[4], (std::vector{copy, copy, store, copy, store}));
  EXPECT_EQ(view({.peer = store}).rank.links[4], std::vector(5, store));
  EXPECT_EQ(view({.peer = copy}).rank.links[4], (std::vector{copy, copy, copy, copy, store}));
}

TEST_F(LinksBetweenRanks, CarryStoresUnlessTheyCrossACpu) {
  node_info_.kind_of_link = kind_by_letters;
  gpu_.address = "ap" + std::to_string(rank());
  add_gpu().address = "bq" + std::to_string(rank());
  const IpcGroupView found = view({});
  ASSERT_EQ(found.rank.parts(), 2 * ranks());
  for (int from = 0; from < 2 * ranks(); ++from) {
    for (int to = 0; to < 2 * ranks(); ++to)
      EXPECT_EQ(found.rank.links[from][to], from % 2 == to % 2 ? Peer::store : Peer::copy);
  }
}

TEST_F(Links, ThatNvmlDoesNotKnowCarryCopies) {
  node_info_.node = rank();
  add_gpu().address = "ffff:fe:00.0";
  add_gpu().address = "ffff:ff:00.0";
  EXPECT_EQ(view({.log = Log::off}).rank.links[0][1], Peer::copy);
}

TEST_F(Links, AreTestedByTheFirstPlanThatHasThem) {
  node_info_.node = rank();
  MockGpu& first = add_gpu();
  add_gpu();
  EXPECT_EQ(view({}).rank.links[0][1], Peer::store);

  first.garbles_copies = true;  // only a link that is tested from now on can show it
  add_gpu();
  EXPECT_EQ(view({}).rank.links[0], (std::vector{Peer::store, Peer::store, Peer::off}));
  first.garbles_copies = false;
  EXPECT_EQ(view({}).rank.links[0], (std::vector{Peer::store, Peer::store, Peer::off}));
}

TEST_F(Links, ThatAreBrokenAreWarnedOfOnceByTheFirstRank) {
  node_info_.node = rank();
  const bool is_last = rank() == ranks() - 1;
  add_gpu(100).garbles_copies = is_last;  // no other test has warned of these GPUs
  add_gpu(101);
  const auto warnings = [&] {
    ::testing::internal::CaptureStderr();
    view({.log = Log::warn});
    return ::testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(static_cast<bool>(says(warnings(), "from GPU 100 to GPU 101 garbles data")), rank() == 0);
  EXPECT_EQ(warnings(), "");
}

}  // namespace
}  // namespace hyfft::test::route_tests
