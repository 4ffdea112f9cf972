// The decisions about MPI, GPUs and cores, on invented machines.
#include <sched.h>

#include <deque>
#include <fstream>
#include <map>
#include <thread>

#include "base/fail.hpp"
#include "comm/bootstrap/deferred_free.hpp"
#include "comm/topology/cpu_affinity.hpp"
#include "comm/topology/gpu_choice.hpp"
#include "comm/topology/launcher.hpp"
#include "comm/transport/route.hpp"
#include "framework/setup/settings.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::comm_units {
namespace {

std::vector<Device> gpus(std::initializer_list<int> ordinals) {
  std::vector<Device> list;
  for (const int ordinal : ordinals) list.push_back(Device::cuda(ordinal));
  return list;
}

TEST(UnitRoute, AutomaticTakesTheBestThatIsKnownToWork) {
  const auto route = [](const MpiAbilities& mpi, const std::vector<Device>& parts) {
    return choose_route(MpiRoute::automatic, {}, mpi, parts).route;
  };
  EXPECT_EQ(route({"", true, true}, gpus({0, 1})), MpiRoute::direct);
  EXPECT_EQ(route({"", true, false}, gpus({0})), MpiRoute::direct);
  EXPECT_EQ(route({"", true, false}, gpus({0, 1})), MpiRoute::staged);
  EXPECT_EQ(route({"", false, false}, gpus({0})), MpiRoute::staged);
  EXPECT_EQ(route({"", std::nullopt, false}, gpus({0})), MpiRoute::staged);
  EXPECT_EQ(route({"", false, false}, {Device::host()}), MpiRoute::direct);
}

TEST(UnitRoute, RefusesGpuMemoryOnlyForAnMpiThatSaysNo) {
  for (const MpiRoute route : {MpiRoute::direct, MpiRoute::gateway}) {
    EXPECT_TRUE(says(error_of([&] { choose_route(route, {}, {"Plain MPI", false}, gpus({0})); }),
                     "Plain MPI says that it is not CUDA-aware"));
    EXPECT_EQ(choose_route(route, {}, {"", std::nullopt}, gpus({0})).route, route);
  }
}

TEST(UnitRoute, KeepsOffBarredLinks) {
  const auto outcome = [](MpiRoute wanted, const BarredLinks& barred,
                          Exchange transport_kind = Exchange::p2p) {
    std::string route;
    const std::string error = error_of([&] {
      route = name_of(choose_route(wanted, barred, {"", true, true}, gpus({0, 1}), transport_kind).route);
    });
    return error.find("the reason") == std::string::npos ? route : "refused";
  };
  const BarredLinks within{.within_rank = "the reason"};
  const BarredLinks between{.between_ranks = "the reason"};
  const BarredLinks untested{.untested = "the reason"};
  EXPECT_EQ(outcome(MpiRoute::automatic, within), "direct");
  EXPECT_EQ(outcome(MpiRoute::automatic, between), "staged");
  EXPECT_EQ(outcome(MpiRoute::automatic, untested), "staged");
  EXPECT_EQ(outcome(MpiRoute::direct, within), "direct");
  EXPECT_EQ(outcome(MpiRoute::direct, between), "refused");
  EXPECT_EQ(outcome(MpiRoute::direct, untested), "direct");
  for (const BarredLinks& barred : {within, between}) {
    EXPECT_EQ(outcome(MpiRoute::gateway, barred), "refused");
    EXPECT_EQ(outcome(MpiRoute::staged, barred), "staged");
    EXPECT_EQ(outcome(MpiRoute::staged, barred, Exchange::nccl), "refused");
  }
  EXPECT_EQ(outcome(MpiRoute::automatic, untested, Exchange::nccl), "direct");
}

TEST(UnitRoute, ReadsWhetherUcxMayCopyGpuMemory) {
  for (const char* list : {"all", "rc,sm,cuda", "self,cuda_copy,cuda_ipc", "^cuda_ipc", "^tcp,ud"})
    EXPECT_TRUE(ucx_transports_include_cuda(list)) << list;
  for (const char* list : {"rc,sm,self", "tcp,cuda_ipc", "^cuda", "^tcp,cuda_copy"})
    EXPECT_FALSE(ucx_transports_include_cuda(list)) << list;
}

TEST(UnitRoute, IsStagedWhereMessagesGoOverTcp) {
  const auto route = [](MpiRoute wanted, bool within_node, bool spans_nodes) {
    const MpiAbilities mpi{"", true, true, true, within_node};
    return choose_route(wanted, {}, mpi, gpus({0}), Exchange::p2p, spans_nodes).route;
  };
  EXPECT_EQ(route(MpiRoute::automatic, false, true), MpiRoute::staged);
  EXPECT_EQ(route(MpiRoute::automatic, false, false), MpiRoute::direct);
  EXPECT_EQ(route(MpiRoute::automatic, true, false), MpiRoute::staged);
  EXPECT_EQ(route(MpiRoute::direct, true, true), MpiRoute::direct);
}

TEST(UnitRoute, ReadsWhetherUcxHasMoreThanTcp) {
  for (const UcxSelection ucx :
       {UcxSelection{}, {"rc_x,sm,cuda"}, {"^tcp"}, {"all", "eth0,mlx5_0:1"}, {"all", "^lo"}})
    EXPECT_TRUE(ucx.allows_rdma()) << ucx.transports << ' ' << ucx.devices;
  for (const UcxSelection ucx :
       {UcxSelection{"self,tcp,cuda_copy"}, {"tcp,sm,cuda"}, {"^ib"}, {"all", "eth0"}})
    EXPECT_FALSE(ucx.allows_rdma()) << ucx.transports << ' ' << ucx.devices;
  for (const char* transports : {"all", "^ib", "tcp,cuda", "self,sm,tcp"})
    EXPECT_TRUE(UcxSelection{transports}.allows_shared_memory()) << transports;
  EXPECT_FALSE(UcxSelection{"self,tcp,cuda_copy"}.allows_shared_memory());
}

TEST(UnitRoute, SuitsTheTransport) {
  const auto route = [](MpiRoute wanted, const MpiAbilities& mpi, Exchange transport_kind) {
    return choose_route(wanted, {}, mpi, gpus({0}), transport_kind).route;
  };
  EXPECT_EQ(route(MpiRoute::automatic, {"", false}, Exchange::nccl), MpiRoute::direct);
  EXPECT_EQ(route(MpiRoute::automatic, {"MPICH", true}, Exchange::alltoall), MpiRoute::staged);
  EXPECT_EQ(route(MpiRoute::direct, {"MPICH", true}, Exchange::alltoall), MpiRoute::direct);
  EXPECT_TRUE(says(error_of([&] { route(MpiRoute::direct, {"Open MPI v5", true}, Exchange::alltoall); }),
                   "takes no GPU memory"));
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

/// In hwloc's XML: two sockets of four processors. Buses 10 and 11 are on the first, and 90 on the second, or
/// the other way round.
std::string two_sockets(bool is_reversed = false) {
  const auto object = [](const char* type, int number, int cpus, int nodes, const std::string& inside = "") {
    return fmt::format(R"(<object type="{0}" os_index="{1}" cpuset="{2:#x}" complete_cpuset="{2:#x}" )"
                       R"(nodeset="{3:#x}" complete_nodeset="{3:#x}">{4}</object>)",
                       type, number, cpus, nodes, inside);
  };
  const auto socket = [&](int number, std::initializer_list<int> buses) {
    const int cpus = 0xf << 4 * number;
    std::string inside = object("NUMANode", number, cpus, 1 << number);
    for (int cpu = 4 * number; cpu < 4 * number + 4; ++cpu)
      inside += object("PU", cpu, 1 << cpu, 1 << number);
    for (const int bus : buses)
      inside += fmt::format(R"(<object type="PCIDev" pci_busid="0000:{}:00.0"/>)", bus);
    return object("Package", number, cpus, 1 << number, inside);
  };
  return "<topology version=\"2.0\">" +
         object("Machine", 0, 0xff, 3,
                is_reversed ? socket(0, {90}) + socket(1, {10, 11}) : socket(0, {10, 11}) + socket(1, {90})) +
         "</topology>\n";
}

TEST(UnitCpuAffinity, IsTheGivenCoresOfTheGpusSocket) {
  const Folder folder;
  std::ofstream(folder.path() / "node.xml") << two_sockets();
  const Variable machine("HWLOC_XMLFILE", folder.path() / "node.xml");
  using Found = std::vector<std::pair<Processors, bool>>;
  const auto find = [](const Processors& given) {
    Found found;
    for (const CpuAffinity& affinity :
         find_affinities({"0000:10:00.0", "0000:11:00.0", "0000:90:00.0", "0000:ff:00.0"}, given))
      found.emplace_back(affinity.processors, affinity.is_worth_a_move);
    return found;
  };
  EXPECT_EQ(find({2, 3, 4}), (Found{{{2, 3}, true}, {{2, 3}, true}, {{4}, true}, {{2, 3, 4}, false}}));
  EXPECT_EQ(find({3, 4}), (Found{{{3}, false}, {{3}, false}, {{4}, true}, {{3, 4}, false}}));
  EXPECT_EQ(find({0, 1}), (Found{{{0, 1}, false}, {{0, 1}, false}, {{}, false}, {{0, 1}, false}}));
}

TEST(UnitGpuChoice, RisingRanksTakeGpusNearRisingCores) {
  const Folder folder;
  std::ofstream(folder.path() / "node.xml") << two_sockets(true);
  const Variable machine("HWLOC_XMLFILE", folder.path() / "node.xml");
  const auto chosen = [](const std::vector<std::string>& buses, int ranks) {
    std::vector<std::string> addresses(buses.size());
    std::ranges::transform(buses, addresses.begin(),
                           [](const std::string& bus) { return "0000:" + bus + ":00.0"; });
    std::string by_rank;
    for (int rank = 0; rank < ranks; ++rank) {
      const std::optional<Device> gpu = gpu_of_local_rank(addresses, {ranks, rank});
      by_rank += (gpu ? buses[gpu->ordinal] : "none") + ' ';
    }
    return by_rank;
  };
  EXPECT_EQ(chosen({"10", "11", "90"}, 3), "90 10 11 ");
  EXPECT_EQ(chosen({"11", "90", "10"}, 3), "90 10 11 ");
  EXPECT_EQ(chosen({"11"}, 3), "11 11 11 ");
  EXPECT_EQ(chosen({"10", "11"}, 1), "none ");
  EXPECT_EQ(chosen({"10", "11"}, 3), "none none none ");
  EXPECT_EQ(chosen({}, 1), "none ");
}

TEST(UnitGpuChoice, WarnsOnlyWhenAnotherGpuIsNearer) {
  const CpuAffinity near{{0, 1}};
  const CpuAffinity far;
  EXPECT_TRUE(says(warn_about_distance(Device::cuda(1), {near, far}).value_or(""), "far from its GPU"));
  EXPECT_FALSE(warn_about_distance(Device::cuda(0), {near, far}));
  EXPECT_FALSE(warn_about_distance(Device::cuda(1), {far, far}));
}

TEST(UnitGpuChoice, LeavesOtherJobsAndBadSettingsToTheContext) {
  for (const char* devices : {"host", "0,1", "1000", "many"}) {
    const Variable named("HYFFT_DEVICES", devices);
    EXPECT_FALSE(choose_gpu()) << devices;
  }
  EXPECT_FALSE(chosen_gpu());
}

TEST(UnitLauncher, SaysWhichOfItsNodesRanksThisIs) {
  const auto found = [](std::map<std::string, std::string> values) {
    for (const char* name :
         {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE", "SLURM_STEP_TASKS_PER_NODE"})
      values.try_emplace(name);
    std::deque<Variable> variables;
    for (const auto& [name, value] : values) variables.emplace_back(name, value);
    const std::optional<LocalRanks> ranks = find_local_ranks();
    return ranks ? fmt::format("{} of {}", ranks->mine, ranks->count) : "none";
  };
  const auto under_slurm = [&](const char* tasks, const char* node) {
    return found({{"SLURM_STEP_TASKS_PER_NODE", tasks}, {"SLURM_NODEID", node}, {"SLURM_LOCALID", "2"}});
  };
  EXPECT_EQ(found({}), "none");
  EXPECT_EQ(found({{"MPI_LOCALNRANKS", "8"}, {"MPI_LOCALRANKID", "5"}}), "5 of 8");
  EXPECT_EQ(found({{"PALS_LOCAL_SIZE", "4"}, {"PALS_LOCAL_RANKID", "4"}}), "none");
  EXPECT_EQ(found({{"OMPI_COMM_WORLD_LOCAL_SIZE", "4"},
                   {"OMPI_COMM_WORLD_LOCAL_RANK", "3"},
                   {"SLURM_STEP_TASKS_PER_NODE", "1"},
                   {"SLURM_NODEID", "0"},
                   {"SLURM_LOCALID", "0"}}),
            "3 of 4");
  EXPECT_EQ(under_slurm("4(x12),3,8(x2)", "11"), "2 of 4");
  EXPECT_EQ(under_slurm("4(x12),3,8(x2)", "12"), "2 of 3");
  EXPECT_EQ(under_slurm("4(x12),3,8(x2)", "14"), "2 of 8");
  EXPECT_EQ(under_slurm("4(x12),3,8(x2)", "15"), "none");
  EXPECT_EQ(under_slurm("(x,x-1,", "1"), "none");
}

TEST(UnitCpuAffinity, MovesNeitherTheCallerNorThreadsThatTheUserPlaced) {
  const auto count_allowed = [] {
    cpu_set_t set{};
    sched_getaffinity(0, sizeof set, &set);
    return CPU_COUNT(&set);
  };
  const int usual = count_allowed();
  if (usual == 1 || std::getenv("OMP_PROC_BIND") != nullptr || std::getenv("OMP_PLACES") != nullptr)
    GTEST_SKIP() << "it needs threads that are free to move";
  const CpuAffinity affinity{{find_given_processors().back()}, true};
  int allowed = 0;
  affinity.run([&] { allowed = count_allowed(); });
  EXPECT_EQ(allowed, 1);
  EXPECT_EQ(count_allowed(), usual);

  const auto count_once_bound = [&] {
    std::thread([&] {
      affinity.bind_this_thread();
      allowed = count_allowed();
    }).join();
    return allowed;
  };
  EXPECT_EQ(count_once_bound(), 1);
  const Variable unbound("OMP_PROC_BIND", "false");
  EXPECT_EQ(count_once_bound(), usual);
}

// Other ranks receive a failed plan's messages only when they destroy it, which may be long after the first
// wait.
TEST(UnitDeferredFree, MemoryThatMpiHadHeldTooLongIsAwaitedAgainOnceItsCommunicatorCloses) {
  constexpr int buffers = 9;  // more than one poll tests
  auto have_finished = std::make_shared<bool>(false);
  for (int buffer = 0; buffer < buffers; ++buffer)
    defer_free(FreeAfter::requests, [have_finished] { return *have_finished; });
  await_deferred_frees();
  EXPECT_EQ(have_finished.use_count(), 1 + buffers);

  *have_finished = true;
  defer_free(FreeAfter::close_messages, [] { return true; });
  await_deferred_frees();
  EXPECT_EQ(have_finished.use_count(), 1);
}

TEST(UnitDeferredFree, APollWithoutMpiFreesOnlyWhatPeersHadOpen) {
  using enum FreeAfter;
  const auto freed = std::make_shared<std::vector<FreeAfter>>();
  for (const FreeAfter condition : {mpi_thread, close_messages, requests, peers_close}) {
    defer_free(condition, [freed, condition] {
      freed->push_back(condition);
      return true;
    });
  }
  poll_deferred_frees_without_mpi();
  EXPECT_EQ(*freed, std::vector{peers_close});
  poll_deferred_frees();
  EXPECT_EQ(freed->size(), 4);
}

}  // namespace
}  // namespace hyfft::test::comm_units
