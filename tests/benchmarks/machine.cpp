// Measures copies, lone passes, launches, waits and messages, and writes a machine file for the cost model.
// No plan is timed. Start it as the job would be started: [mpirun -n 2] hyfft_machine_benchmark FILE
#include <fmt/format.h>

#include <algorithm>
#include <hyfft/hyfft.hpp>

#include "apps/bench/baselines/timing.hpp"
#include "base/fail.hpp"
#include "comm/topology/topology.hpp"
#include "comm/transport/point_to_point.hpp"
#include "comm/transport/route.hpp"
#include "framework/model/hardware.hpp"
#include "framework/setup/settings.hpp"
#include "kernels/compose/compose.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft {
namespace {

constexpr Index mebibyte = Index{1} << 20;
constexpr Index tiny = 256;
constexpr int repeats = 32;

/// All ranks call its functions together.
class Probes {
 public:
  explicit Probes(const std::vector<Device>& devices)
      : parts_(open_parts(devices)),
        harness_(app::make_harness(devices)),
        is_gpu_(devices[0].kind == Device::Kind::cuda),
        large_(is_gpu_ ? 512 * mebibyte : 64 * mebibyte) {
    for (const auto& part : parts_) {
      const Part::Scope scope(*part);
      memory_.push_back(part->allocate(2 * large_, Memory::device));
      // A transfer with no load stores zeros, which makes the host commit the pages.
      run_once(*part->make_transfer(2 * large_), {{}, {memory_.back()->address()}});
    }
    const Part::Scope scope(*parts_[0]);
    pinned_ = parts_[0]->allocate(large_ / 4, Memory::pinned);
  }

  /// Finds the size of the cache as the largest of a doubling series of copies that is clearly faster than
  /// memory.
  void measure_memory(model::Hardware& hardware) const {
    hardware.kernel_seconds = copy_seconds(tiny);
    const auto rate = [&](Index bytes) {
      return 2 * static_cast<double>(bytes) /
             std::max(copy_seconds(bytes) - hardware.kernel_seconds, hardware.kernel_seconds);
    };
    hardware.cache_rate = hardware.memory_rate = rate(large_);
    hardware.cache_bytes = 0;
    for (Index bytes = 4 * mebibyte; bytes < large_ / 4; bytes *= 2) {
      if (const double cached = rate(bytes); cached > 1.2 * hardware.memory_rate) {
        hardware.cache_bytes = 2 * static_cast<double>(bytes);
        hardware.cache_rate = cached;
      }
    }
  }

  /// Each ratio is the mean over the axes of a cube. The rows of a complex cube fill whole cache lines, but
  /// those of a real cube's spectrum do not.
  void measure_passes(model::Hardware& hardware) const {
    const Index side = is_gpu_ ? 400 : 160;
    const Block cube{{}, {side, side, side, 1}};
    const Block half{{}, {side, side, side / 2 + 1, 1}};
    const auto ratio = [&](int axis, Element element, const Block& from, const Block& to) {
      const auto bytes =
          static_cast<double>(bytes_in(from, element, false) + bytes_in(to, Element::complex32, false));
      const double seconds =
          step_seconds({.size = from.upper,
                        .axes = Axes().set(axis),
                        .load = {element, {{from, dense_strides(from, c_order)}}},
                        .store = {Element::complex32, {{to, dense_strides(to, c_order)}}, true}});
      return (seconds - hardware.kernel_seconds) * hardware.memory_rate / bytes;
    };
    hardware.pass_ratio = hardware.ragged_ratio = 0;
    for (int axis = 0; axis < grid_axes; ++axis) {
      const bool halves = axis == grid_axes - 1;
      hardware.pass_ratio += ratio(axis, Element::complex32, cube, cube) / grid_axes;
      hardware.ragged_ratio +=
          ratio(axis, halves ? Element::real32 : Element::complex32, halves ? cube : half, half) / grid_axes;
    }
  }

  void measure_launches(model::Hardware& hardware) const {
    const Part& part = *parts_[0];
    const Part::Scope scope(part);
    const std::array queues{part.make_queue(), part.make_queue()};
    const auto event = part.make_event(false);
    // A kernel with few arguments, like that of a transform.
    const auto kernel = part.make_multiply({.count = 1});
    const Operands operands{{address(0), address(0)}, {address(0) + tiny}};
    const auto hand_over = [&](int from) {
      queues[from]->record(*event);
      queues[1 - from]->wait(*event);
    };
    // Returns the host's seconds for each `enqueue`, and the seconds for each until all have run. Both are
    // the least of many tries.
    const auto time = [&](const auto& enqueue) {
      std::array<double, 2> least{1, 1};
      for (int attempt = 0; attempt < 50 && is_measuring(); ++attempt) {
        const double start = MPI_Wtime();
        for (int i = 0; i < repeats; ++i) enqueue(i % 2);
        least[0] = std::min(least[0], (MPI_Wtime() - start) / repeats);
        for (const auto& queue : queues) queue->synchronize();
        least[1] = std::min(least[1], (MPI_Wtime() - start) / repeats);
      }
      return least;
    };
    hardware.launch_seconds = time([&](int /*side*/) { queues[0]->launch(*kernel, operands); })[0];
    const double all = time([&](int side) {
      queues[side]->launch(*kernel, operands);
      hand_over(side);
    })[1];
    hardware.event_seconds = time(hand_over)[0] / 2;
    hardware.wait_seconds = all - hardware.kernel_seconds;
  }

  [[nodiscard]] Index free_bytes() const { return parts_[0]->free_bytes(Memory::device); }
  [[nodiscard]] double host_rate() const { return transfer_rate(pinned_->address()); }

  /// Returns 0 unless the first two parts are GPUs with peer access. Without a switch, links to other peers
  /// may add to this rate.
  [[nodiscard]] double peer_rate() {
    const bool has_peer = parts_.size() > 1 && parts_[0]->connect(*parts_[1]);
    const double rate = transfer_rate(address(has_peer ? 1 : 0) + large_);
    return has_peer ? rate : 0;
  }

  /// The lower half of the ranks exchanges with the upper half, which is to lie on other nodes.
  void measure_network(model::Hardware& hardware, const Communicator& world, MpiRoute route) const {
    const int peer = (world.rank() + world.size() / 2) % world.size();
    const auto exchange = [&](int messages, Index bytes) {
      std::vector<MessageGroup> groups;
      for (int i = 0; i < messages; ++i) {
        const int part = route == MpiRoute::direct ? i % static_cast<int>(parts_.size()) : 0;
        std::byte* data =
            (route == MpiRoute::staged ? pinned_->address() : address(part)).pointer + 2 * bytes * i;
        groups.push_back({{Message::Way::in, data, bytes, peer, i, part}});
        groups.push_back({{Message::Way::out, data + bytes, bytes, peer, i, part}});
      }
      const std::shared_ptr<Transport> transport = open_point_to_point(world, parts_, std::move(groups));
      return [this, messages, transport] {
        for (int group = 0; group < 2 * messages; ++group) transport->start(group);
        const Part::Scope scope(*parts_[0]);
        for (Index left = Index{2} * messages; left > 0;) left -= std::ssize(transport->poll());
      };
    };
    constexpr int few = 8;
    const Index bytes = large_ / 8 / few;
    const double bulk_seconds = app::time_in_turns(*harness_, {exchange(few, bytes)})[0];
    // MPI has a different protocol for tiny messages. Those of a transform take at least a microsecond on the
    // link, so time that size.
    const Index small = std::clamp<Index>(
        static_cast<Index>(1e-6 * static_cast<double>(few * bytes) / bulk_seconds) / tiny * tiny, 16384,
        bytes / few);
    const std::vector<double> seconds =
        app::time_in_turns(*harness_, {exchange(1, small), exchange(repeats, small)});
    hardware.message_seconds = (seconds[1] - seconds[0]) / (2 * (repeats - 1));
    hardware.network_seconds = seconds[0] - 2 * hardware.message_seconds;
    hardware.network_rate =
        static_cast<double>(few * bytes) / std::max(bulk_seconds - seconds[0], seconds[0]);
  }

 private:
  // Only rank 0 measures. The other ranks stay off the devices, which they may share with it.
  static bool is_measuring() {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 0;
  }

  [[nodiscard]] Address address(int part) const { return memory_[part]->address(); }

  [[nodiscard]] double seconds_of(const app::Work& work) const {
    return app::time_in_turns(*harness_, {is_measuring() ? work : app::Work([] {})})[0];
  }

  // Replays a graph, so that the host's cost of a launch is left out.
  [[nodiscard]] double copy_seconds(Index bytes) const {
    const app::Work copy = [&] { harness_->copy(0, address(0).pointer, address(0).pointer + large_, bytes); };
    return is_gpu_ ? seconds_of(harness_->capture(copy, repeats)) / repeats : seconds_of(copy);
  }

  [[nodiscard]] double step_seconds(const StepShape& shape) const {
    const Part& part = *parts_[0];
    const Part::Scope scope(part);
    const Settings settings = resolve({});
    const auto kernel = make_step_kernel(part, shape, {settings.kernels, settings.cache_dir});
    const auto scratch = part.allocate(std::max(kernel->scratch_bytes(), tiny), Memory::device);
    const Operands operands{{address(0)}, {address(0) + large_}, scratch->address()};
    return seconds_of([&] { kernel->run(harness_->streams()[0], operands); });
  }

  [[nodiscard]] double transfer_rate(Address to) const {
    const Index bytes = large_ / 4;
    const Part::Scope scope(*parts_[0]);
    const auto kernel = parts_[0]->make_transfer(bytes);
    return static_cast<double>(bytes) /
           seconds_of([&] { kernel->run(harness_->streams()[0], {{address(0)}, {to}}); });
  }

  Parts parts_;
  std::unique_ptr<app::Harness> harness_;
  bool is_gpu_;
  Index large_;  // beyond any cache
  std::vector<std::unique_ptr<Allocation>> memory_;
  std::unique_ptr<Allocation> pinned_;
};

void measure(const std::string& path) {
  const Communicator world(MPI_COMM_WORLD);
  if (world.size() > 1 && world.size() % 2 != 0) fail("it pairs the ranks; start one, or an even number");
  const std::vector<Device> devices = Context(MPI_COMM_WORLD).devices();
  const bool is_gpu = devices[0].kind == Device::Kind::cuda;
  const Gpu gpu = is_gpu ? find_gpus().visible[devices[0].ordinal] : Gpu{"host", "host", 0, {}};
  const bool has_one_device = std::ranges::count(devices, devices[0]) == std::ssize(devices);

  model::Hardware hardware{
      .nodes = world.size(),
      .gpus_per_node = static_cast<int>(devices.size()),
      .is_one_gpu = has_one_device && std::ranges::count(world.gather(gpu.uuid), gpu.uuid) == world.size(),
      .network_rate = 0};
  Probes probes(devices);
  hardware.memory_bytes = static_cast<double>(is_gpu ? gpu.memory_bytes : probes.free_bytes());
  probes.measure_memory(hardware);
  probes.measure_passes(hardware);
  probes.measure_launches(hardware);
  hardware.host_rate = probes.host_rate();
  hardware.peer_rate = probes.peer_rate();
  if (world.size() > 1) {
    const std::vector<std::string> nodes = world.gather(identify_node());
    const bool spans_nodes = std::ranges::count(nodes, nodes.front()) < world.size();
    const auto route_of = [&, mpi = find_mpi_abilities()](const std::vector<Device>& parts) {
      return choose_route(resolve({}).mpi_route, {}, mpi, parts, Exchange::p2p, spans_nodes).route;
    };
    probes.measure_network(hardware, world, route_of(devices));
    if (route_of({devices[0], devices[0]}) == MpiRoute::staged)
      hardware.cuda_aware_mpi = model::CudaAwareMpi::one_gpu;
    if (route_of({devices[0]}) == MpiRoute::staged) hardware.cuda_aware_mpi = model::CudaAwareMpi::no;
  }
  if (world.rank() != 0) return;
  write_hardware(path, hardware, fmt::format("{} x {} parts on {}", world.size(), devices.size(), gpu.name),
                 "Measured by hyfft_machine_benchmark.");
}

}  // namespace
}  // namespace hyfft

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    if (argc != 2) hyfft::fail("give it the name of the JSON file to write");
    hyfft::measure(argv[1]);
  } catch (const hyfft::Error& error) {
    fmt::print(stderr, "hyfft_machine_benchmark: {}\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
