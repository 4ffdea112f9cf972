// Calls on all parts of a node as CUDA graphs, both the caller's and hyfft's own.
#include <cuda_runtime.h>

#include <chrono>
#include <cmath>
#include <thread>

#include "comm/transport/nccl.hpp"
#include "kernels/device/devices.hpp"
#include "tests/support/atoms.hpp"
#include "tests/support/pme_reference.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test::graph_tests {
namespace {

void expect_success(cudaError_t status) { EXPECT_EQ(status, cudaSuccess); }

/// A stream on each device, and the graphs that are captured from them.
class NodeStreams {
 public:
  explicit NodeStreams(const std::vector<Device>& devices) : devices_(devices) {
    for (std::size_t i = 0; i < devices.size(); ++i) {
      select(i);
      expect_success(cudaStreamCreateWithFlags(&list.emplace_back(), cudaStreamNonBlocking));
      expect_success(cudaEventCreateWithFlags(&events_.emplace_back(), cudaEventDisableTiming));
    }
  }
  NodeStreams(const NodeStreams&) = delete;
  NodeStreams& operator=(const NodeStreams&) = delete;
  ~NodeStreams() {
    for (cudaStream_t stream : list) cudaStreamDestroy(stream);
    for (cudaEvent_t event : events_) cudaEventDestroy(event);
  }

  void select(std::size_t i) const { expect_success(cudaSetDevice(devices_[i].ordinal)); }

  void fork() const {
    for (std::size_t i = 1; i < list.size(); ++i) order(0, i);
  }
  void join() const {
    for (std::size_t i = 1; i < list.size(); ++i) order(i, 0);
  }

  /// Returns what replays `work` after all that the streams hold, and before all that they get later.
  [[nodiscard]] std::function<void()> capture(const std::function<void()>& work) const {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    select(0);
    expect_success(cudaStreamBeginCapture(list[0], cudaStreamCaptureModeGlobal));
    fork();
    EXPECT_EQ(error_of(work), "no error");
    join();
    select(0);
    expect_success(cudaStreamEndCapture(list[0], &graph));
    expect_success(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    expect_success(cudaGraphDestroy(graph));
    return [this, kept = std::shared_ptr<CUgraphExec_st>(executable, cudaGraphExecDestroy)] {
      join();
      select(0);
      expect_success(cudaGraphLaunch(kept.get(), list[0]));
      fork();
    };
  }

  void synchronize() const {
    for (cudaStream_t stream : list) expect_success(cudaStreamSynchronize(stream));
  }

  std::vector<cudaStream_t> list;

 private:
  void order(std::size_t before, std::size_t after) const {
    select(before);
    expect_success(cudaEventRecord(events_[before], list[before]));
    select(after);
    expect_success(cudaStreamWaitEvent(list[after], events_[before]));
  }

  std::vector<Device> devices_;
  std::vector<cudaEvent_t> events_;
};

/// The middle of a PME step on slabs with a plane of ghosts on each side: add the halo, solve, fill the halo.
/// Each step has other charges and another cell than the one before, and nothing waits between steps.
class PmeSteps {
 public:
  PmeSteps(int parts, const Options& options)
      : context_(MPI_COMM_WORLD, devices(parts)),
        streams_(context_.devices()),
        halo_(context_, halo_problem(), options),
        solver_(context_,
                {.size = size, .grid = owned_layouts(), .in_place = true, .computing_parts = parts * ranks()},
                options) {
    for (const Layout& layout : halo_problem().arrays) {
      streams_.select(slabs_.size());
      const Slab& slab = slabs_.emplace_back(layout.box);
      stored_.push_back(slab.array.get());
      owned_.push_back(slab.array.get() + size[1] * size[2]);
    }
    for (unsigned variant = 0; variant < variants; ++variant) add_variant(variant);
    solver_.set_ewald(cells_[0]);
  }

  void enqueue() {
    halo_.add(stored_, streams_.list);
    solver_.solve(owned_, owned_, streams_.list);
    halo_.fill(stored_, streams_.list);
  }

  [[nodiscard]] std::function<void()> capture() {
    return streams_.capture([this] { enqueue(); });
  }

  /// `step` does what `enqueue` does.
  void expect_right(int steps, const std::function<void()>& step) {
    for (int done = 0; done < steps && !::testing::Test::HasFailure(); done += variants) {
      for (int variant = 0; variant < variants; ++variant) {
        for_each_slab(
            [&](Slab& slab, cudaStream_t on) { slab.copy(slab.array.get(), slab.at(0, variant), on); });
        solver_.set_ewald(cells_[variant]);
        step();
        for_each_slab(
            [&](Slab& slab, cudaStream_t on) { slab.copy(slab.at(1, variant), slab.array.get(), on); });
      }
      streams_.synchronize();
      for (int variant = 0; variant < variants; ++variant)
        EXPECT_LT(take_error(variant), 1e-13) << "step " << done + variant;
    }
    solver_.synchronize();
  }

 private:
  static constexpr Index3 size{24, 16, 20};
  static constexpr int variants = 5;

  struct Slab {
    explicit Slab(const Box& stored) : box(stored) {
      double* memory = nullptr;
      expect_success(cudaMalloc(&memory, box.volume() * sizeof(double)));
      array.reset(memory, cudaFree);
      expect_success(cudaMallocHost(&memory, 2 * variants * box.volume() * sizeof(double)));
      pinned.reset(memory, cudaFreeHost);
    }
    /// Side 0 has a variant's charges, and side 1 gets its potential.
    [[nodiscard]] double* at(int side, unsigned variant) const {
      return pinned.get() + (2 * variant + side) * box.volume();
    }
    void copy(double* to, const double* from, cudaStream_t stream) const {
      expect_success(cudaMemcpyAsync(to, from, box.volume() * sizeof(double), cudaMemcpyDefault, stream));
    }

    Box box;
    std::shared_ptr<double> array;
    std::shared_ptr<double> pinned;
  };

  static Index3 wrapped(const Index3& point) { return {(point[0] + size[0]) % size[0], point[1], point[2]}; }

  static Box with_ghosts(Box box) {
    --box.lower[0];
    ++box.upper[0];
    return box;
  }

  [[nodiscard]] std::vector<Layout> owned_layouts() const { return context_.split(size, {0, 1, 1}); }

  [[nodiscard]] HaloProblem halo_problem() const {
    HaloProblem problem{size};
    for (const Layout& layout : owned_layouts()) {
      problem.owned.push_back(layout.box);
      problem.arrays.push_back({with_ghosts(layout.box), layout.device});
    }
    return problem;
  }

  // Every copy of a point starts with the same value, so the halo multiplies it by the number of copies.
  void add_variant(unsigned variant) {
    const Grid values = random_grid(size, true, variant);
    for (const Slab& slab : slabs_) {
      for_each_point(slab.box, [&](const Index3& point) {
        slab.at(0, variant)[Layout{slab.box}.offset(point)] = narrow<double>(values[wrapped(point)]);
      });
    }
    Grid charges(size);
    for (const Layout& layout : even_boxes(size, {std::ssize(slabs_) * ranks(), 1, 1}))
      for_each_point(with_ghosts(layout.box),
                     [&](const Index3& point) { charges[wrapped(point)] += values[wrapped(point)]; });
    const PmeModes modes{random_ewald(size, variant), size, {{}, {size[0], size[1], size[2] / 2 + 1}}};
    Grid product = reference_forward(charges, true);
    std::ranges::transform(product.values, modes.influence(solver_.problem().order).values,
                           product.values.begin(), std::multiplies{});
    cells_.push_back(modes.ewald);
    potentials_.push_back(narrow<double>(reference_backward(product, size, true)));
  }

  void for_each_slab(const std::function<void(Slab&, cudaStream_t)>& visit) {
    for (std::size_t i = 0; i < slabs_.size(); ++i) {
      streams_.select(i);
      visit(slabs_[i], streams_.list[i]);
    }
  }

  /// The relative L2 error. It poisons the result.
  double take_error(int variant) {
    double error = 0;
    double norm = 0;
    for (const Slab& slab : slabs_) {
      double* found = slab.at(1, variant);
      for_each_point(slab.box, [&](const Index3& point) {
        const double expected = potentials_[variant][Layout{{{}, size}}.offset(wrapped(point))];
        error += std::pow(std::exchange(*found++, NAN) - expected, 2);
        norm += expected * expected;
      });
    }
    return std::sqrt(error / norm);
  }

  Context context_;
  NodeStreams streams_;
  Halo<double> halo_;
  PmeSolver<double> solver_;
  std::vector<Slab> slabs_;
  std::vector<double*> stored_;
  std::vector<double*> owned_;
  std::vector<Ewald> cells_;
  std::vector<std::vector<double>> potentials_;
};

class NodeGraphs : public ::testing::Test {
 protected:
  using Complex = std::complex<double>;

  void SetUp() override {
    if (!on_gpu()) GTEST_SKIP() << "it needs --device=gpu";
  }

  static constexpr Index3 size{12, 10, 8};
  const int parts_ = std::max(1, 4 / ranks());
  const Variable barriers_{"HYFFT_MPS_BARRIERS", "on"};
};

TEST_F(NodeGraphs, ACapturedPmeStepFollowsItsChargesAndItsCell) {
  PmeSteps steps(parts_, {.kernels = Kernels::own, .ipc_ranks = 0});
  steps.expect_right(count_or(20), steps.capture());
}

// All systems have the same fractional coordinates, so that each box keeps its number of atoms.
TEST_F(NodeGraphs, ACapturedCallFromAtomsToForcesFollowsItsAtomsAndItsCell) {
  const Context context(MPI_COMM_WORLD, devices(parts_));
  Simulation<double> simulation(context,
                                {.size = size, .most_atoms = 50, .boxes = context.split(size, {0, 1, 1})},
                                {.kernels = Kernels::own, .ipc_ranks = 0});
  const NodeStreams streams(simulation.pme.devices());
  const System first = random_system(size, 50, 0);
  simulation.arrays.load(first);
  simulation.pme.set_ewald(first.ewald);
  const std::function<void()> replay = streams.capture(
      [&] { simulation.pme.compute(simulation.arrays.atoms, simulation.arrays.forces, streams.list); });
  for (int step = 1; step <= count_or(4) && !HasFailure(); ++step) {
    System system{random_ewald(size, step)};
    for (std::size_t atom = 0; atom < first.charges.size(); ++atom) {
      const auto [x, y, z] = first.fractions_of(atom);
      system.add({static_cast<double>(x), static_cast<double>(y) + 0.1 * step, static_cast<double>(z)},
                 first.charges[(atom + step) % 50]);
    }
    simulation.arrays.load(system);
    simulation.pme.set_ewald(system.ewald);
    replay();
    simulation.pme.synchronize();
    AtomResults expected = reference_pme(system, size, 4);
    expected.sums = {};
    EXPECT_TRUE(are_near(simulation.arrays.read(), expected, 1e-12)) << "step " << step;
  }
}

// A graph of hyfft's own has the number of atoms built in, so each number needs its own.
TEST_F(NodeGraphs, PlainCallsFollowTheNumberOfAtoms) {
  const Context context(MPI_COMM_WORLD, devices(parts_));
  Simulation<float> simulation(context,
                               {.size = size, .most_atoms = 50, .boxes = context.split(size, {0, 0, 1})},
                               {.kernels = Kernels::own, .ipc_ranks = 0});
  for (const int count : {30, 30, 30, 50, 50, 30}) {
    const System system = random_system(size, count, 1);
    EXPECT_TRUE(are_near(simulation.compute(system), reference_pme(system, size, 4), 1e-5)) << count;
  }
}

TEST_F(NodeGraphs, RanksMayReplayWhileOthersMakePlainCalls) {
  for (const Options& options :
       {Options{.kernels = Kernels::own, .ipc_ranks = 0},
        Options{.chunks = 2, .peer = Peer::copy, .kernels = Kernels::cufft, .ipc_ranks = 0}}) {
    PmeSteps steps(parts_, options);
    const std::function<void()> plain = [&] { steps.enqueue(); };
    steps.expect_right(5, plain);
    const std::function<void()> replay = steps.capture();
    steps.expect_right(5, [&, step = rank()]() mutable { (++step % 2 == 0 ? replay : plain)(); });
  }
}

// The few arrays get graphs of hyfft's own from their second call on, and the many keep losing theirs.
TEST_F(NodeGraphs, PlainCallsAreRightWithFewArraysAndWithMany) {
  for (const auto& [arrays, peer] : {std::pair{2, Peer::automatic}, {2, Peer::copy}, {10, Peer::automatic}}) {
    Plan<Complex> plan(Context(MPI_COMM_WORLD, devices(parts_)),
                       {.size = size, .computing_parts = parts_ * ranks()},
                       {.chunks = 2, .peer = peer, .kernels = Kernels::own, .ipc_ranks = 0});
    Field<Complex> field = plan.make_field();
    std::vector<Field<Complex>> spectra;
    spectra.reserve(arrays);
    for (int i = 0; i < arrays; ++i) spectra.push_back(plan.make_spectrum());
    for (int call = 0; call < 6 * arrays; ++call) {
      const Grid values = random_grid(size, false, call);
      Field<Complex>& spectrum = spectra[call / 3 % arrays];
      field.scatter_from(narrow<Complex>(values).data());
      plan.forward(field, spectrum);
      EXPECT_LT(error_in(spectrum, reference_forward(values, false)), 2e-15) << "call " << call;
    }
  }
}

TEST_F(NodeGraphs, HelpersJoinACaptureWithNoStreamOfTheCallers) {
  const Problem problem{.size = size,
                        .field = {{{{}, size}, devices(1)[0]}},
                        .spectrum = {{{{}, size}, devices(1)[0]}},
                        .computing_parts = 3};
  Plan<Complex> plan(Context(devices(3)), problem);
  Field<Complex> field = plan.make_field();
  Field<Complex> spectrum = plan.make_spectrum();
  const NodeStreams streams(devices(1));
  const std::function<void()> replay = streams.capture([&] { plan.forward(field, spectrum, streams.list); });
  for (const unsigned seed : {1, 2}) {
    const Grid values = random_grid(size, false, seed);
    field.scatter_from(narrow<Complex>(values).data());
    replay();
    plan.synchronize();
    EXPECT_LT(error_in(spectrum, reference_forward(values, false)), 2e-15);
  }
}

// The multiplier is written on stream 0, behind a slow host function, and the call's own stream does not
// block.
TEST_F(NodeGraphs, HyfftsOwnGraphFollowsAHelpersStream0) {
  if (ranks() > 1) GTEST_SKIP() << "one rank is enough";
  Plan<Complex> plan(Context(devices(2)),
                     {.size = size,
                      .field = {{{{}, size}, devices(1)[0]}},
                      .multipliers = {Multiplier::real},
                      .computing_parts = 2},
                     {.kernels = Kernels::own});
  Field<Complex> field = plan.make_field();
  Field<Complex> result = plan.make_field();
  Field<double> multiplier = plan.make_multiplier<double>();
  Field<double> next = plan.make_multiplier<double>();
  const Layout helpers = multiplier.layouts().at(1);
  const NodeStreams streams(devices(1));
  const Grid values = random_grid(size, false, 1);
  field.scatter_from(narrow<Complex>(values).data());
  for (const double factor : {1, 2, 3, 4}) {
    const std::vector<double> factors(values.values.size(), factor);
    multiplier.upload(0, factors.data());
    next.upload(1, factors.data());
    expect_success(cudaSetDevice(helpers.device.ordinal));
    expect_success(cudaLaunchHostFunc(
        nullptr, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }, nullptr));
    expect_success(cudaMemcpyAsync(multiplier.data(1), next.data(1), helpers.box.volume() * sizeof(double),
                                   cudaMemcpyDefault, nullptr));
    plan.convolve(field, multiplier, result, streams.list);
    plan.synchronize();
    Grid expected = values;
    for (auto& value : expected.values) value *= factor * static_cast<double>(factors.size());
    EXPECT_LT(error_in(result, expected), 2e-15) << "with the factor " << factor;
  }
}

TEST_F(NodeGraphs, StreamsThatAreNotAllInTheCaptureAreRefused) {
  Plan<Complex> plan(Context(devices(2)), {.size = size, .computing_parts = 2});
  Field<Complex> field = plan.make_field();
  Field<Complex> spectrum = plan.make_spectrum();
  const NodeStreams captured(devices(1));
  const NodeStreams others(devices(2));
  std::ignore = captured.capture([&] {
    EXPECT_TRUE(says(error_of([&] { plan.forward(field, spectrum, {captured.list[0], others.list[1]}); }),
                     "streams 0 and 1 of the call are not both in that capture"));
  });
}

TEST_F(NodeGraphs, APlanWithMessagesRefusesToBeCaptured) {
  if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  Plan<Complex> plan(Context(MPI_COMM_WORLD, devices(1)), {.size = size, .computing_parts = ranks()},
                     {.ipc_ranks = 1});
  Field<Complex> field = plan.make_field();
  Field<Complex> spectrum = plan.make_spectrum();
  const NodeStreams streams(devices(1));
  std::ignore = streams.capture([&] {
    EXPECT_TRUE(
        says(error_of([&] { plan.forward(field, spectrum, streams.list); }), "a plan that sends messages"));
  });
}

TEST_F(NodeGraphs, UnderMpsRanksThatShareAGpuLeaveNoKernelWaiting) {
  const Parts parts = open_parts(devices(1));
  if (ranks() != 2 || find_gpus().visible.size() > 1 || !parts[0]->is_under_mps())
    GTEST_SKIP() << "it needs two ranks on one GPU under MPS";
  PmeSolver<double> solver(Context(MPI_COMM_WORLD, devices(1)), {.size = size, .computing_parts = 2},
                           {.ipc_ranks = 0, .mps_barriers = false});
  Field<double> charge = solver.make_grid();
  Field<double> potential = solver.make_grid();
  solver.set_ewald(random_ewald(size, 1));
  const NodeStreams streams(devices(1));
  std::ignore = streams.capture([&] { solver.set_ewald(random_ewald(size, 1), streams.list); });
  if (rank() == 1) {
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    int has_returned = 0;
    MPI_Iprobe(0, 0, MPI_COMM_WORLD, &has_returned, MPI_STATUS_IGNORE);
    MPI_Iprobe(0, 0, MPI_COMM_WORLD, &has_returned, MPI_STATUS_IGNORE);  // the first may only have fetched it
    EXPECT_EQ(has_returned, 0) << "rank 0's call has returned, so a kernel must be waiting for rank 1";
  }
  solver.solve(charge, potential, streams.list);
  MPI_Sendrecv(nullptr, 0, MPI_BYTE, 1 - rank(), 0, nullptr, 0, MPI_BYTE, 1 - rank(), 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  solver.synchronize();
  std::ignore = streams.capture([&] {
    EXPECT_TRUE(says(error_of([&] { solver.solve(charge, potential, streams.list); }), "HYFFT_MPS_BARRIERS"));
  });
}

TEST_F(NodeGraphs, AReplayThatWaitsForAnAbsentRankEndsAtTheTimeout) {
  if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  Plan<Complex> plan(Context(MPI_COMM_WORLD, devices(1)), {.size = size, .computing_parts = ranks()},
                     {.timeout = 0.5, .ipc_ranks = 0});
  Field<Complex> field = plan.make_field();
  Field<Complex> spectrum = plan.make_spectrum();
  const NodeStreams streams(devices(1));
  const std::function<void()> replay = streams.capture([&] { plan.forward(field, spectrum, streams.list); });
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank() == 0) {
    for (int times = 0; times < 3; ++times) replay();
    streams.synchronize();
    EXPECT_TRUE(says(error_of([&] { plan.synchronize(); }), "rank 0: waited 0.5 s for rank"));
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

class NcclGraphs : public NodeGraphs {
 protected:
  void SetUp() override {
    if (!on_gpu() || ranks() == 1) GTEST_SKIP() << "it needs --device=gpu, and several ranks";
    for (; own_gpus_ > 0; --own_gpus_) {
      if (!failure_of([&] { require_nccl(Communicator(MPI_COMM_WORLD), devices(own_gpus_)); })) return;
    }
    GTEST_SKIP() << "it needs NCCL, and a GPU for each rank";
  }

  int own_gpus_ = 2;
};

TEST_F(NcclGraphs, PlainCallsAndReplaysOfAPmeStepMix) {
  PmeSteps steps(own_gpus_, {.chunks = 2, .ipc_ranks = 1, .exchange = Exchange::nccl});
  const std::function<void()> plain = [&] { steps.enqueue(); };
  steps.expect_right(5, plain);
  const std::function<void()> replay = steps.capture();
  steps.expect_right(count_or(10), [&, step = 0]() mutable { (++step % 3 == 0 ? plain : replay)(); });
}

TEST_F(NcclGraphs, ACallReturnsBeforeTheOtherRanksHaveMadeTheirs) {
  Plan<Complex> plan(Context(MPI_COMM_WORLD, devices(own_gpus_)),
                     {.size = size, .computing_parts = own_gpus_ * ranks()},
                     {.timeout = 10, .ipc_ranks = 1, .exchange = Exchange::nccl});
  Field<Complex> field = plan.make_field();
  Field<Complex> spectrum = plan.make_spectrum();
  const NodeStreams streams(devices(own_gpus_));
  for (const unsigned seed : {1, 2}) {  // CUDA may wait while it loads the kernels of the first call
    const Grid values = random_grid(size, false, seed);
    field.scatter_from(narrow<Complex>(values).data());
    if (seed == 2 && rank() != 0) MPI_Barrier(MPI_COMM_WORLD);
    plan.forward(field, spectrum, streams.list);
    if (seed == 2 && rank() == 0) MPI_Barrier(MPI_COMM_WORLD);
    plan.synchronize();
    EXPECT_LT(error_in(spectrum, reference_forward(values, false)), 2e-15);
  }
}

// The graph outlives the plan, which NCCL would wait for.
TEST_F(NcclGraphs, AReplayThatWaitsForAnAbsentRankEndsAtTheTimeout) {
  const NodeStreams streams(devices(1));
  std::function<void()> replay;
  Plan<Complex> plan(Context(MPI_COMM_WORLD, devices(1)), {.size = size, .computing_parts = ranks()},
                     {.timeout = 0.5, .ipc_ranks = 1, .exchange = Exchange::nccl});
  Field<Complex> field = plan.make_field();
  Field<Complex> spectrum = plan.make_spectrum();
  field.scatter_from(narrow<Complex>(random_grid(size, false, 1)).data());
  replay = streams.capture([&] { plan.forward(field, spectrum, streams.list); });
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank() == 0) {
    replay();
    streams.synchronize();
    EXPECT_TRUE(says(error_of([&] { plan.synchronize(); }), "rank 0: waited 0.5 s for rank"));
    std::vector<Complex> modes(spectrum.layouts()[0].box.volume());
    spectrum.download(0, modes.data());
    EXPECT_TRUE(std::isnan(modes[0].real()));
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

}  // namespace
}  // namespace hyfft::test::graph_tests
