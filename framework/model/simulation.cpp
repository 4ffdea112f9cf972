#include "framework/model/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "framework/model/events.hpp"
#include "kernels/device/step.hpp"

namespace hyfft::model {
namespace {

using planner::Buffer;
using planner::Machine;
using planner::Regions;
using planner::Schedule;
using planner::Step;

// The axis along which an array is contiguous. It is `grid_axes` or more if that is no axis of the grid.
int row_axis_of(const planner::Array& array) {
  return static_cast<int>(std::ranges::find(array.strides, 1) - array.strides.begin());
}

// A step's time on its own GPU, as a multiple of one pass over memory. The kernels share out the butterflies
// of all axes among their passes, so it follows the product of the transformed lengths: a pass does ten
// stages of radix 2. Where the rows are not transformed, a tile must also hold several columns, and so does
// fewer.
double weigh_in_passes(const Schedule& schedule, const Step& step) {
  if (!step.has_operation()) return 1;
  constexpr double bits_per_pass = 10;
  constexpr double bits_of_columns = 2;
  const int row_axis = row_axis_of(schedule.array_of(step.loads[0]));
  double bits = row_axis < grid_axes && step.axes[row_axis] ? 0 : bits_of_columns;
  for (const Index length : schedule.lengths_of(step)) bits += std::log2(length);
  const double passes = std::max(bits / bits_per_pass, 1.0);
  // A convolution's last pass forward is also its first one back, but it has the butterflies of both.
  constexpr double second_butterflies = 0.75;
  const auto results = static_cast<double>(step.multipliers.size());
  return step.multipliers.empty() ? passes : passes - 1 + results * (passes + second_butterflies);
}

bool is_one_graph(const Schedule& schedule, int groups) { return groups == 1 && is_worth_a_graph(schedule); }

/// A thread, a GPU's memory, or one direction of a link. It serves one use at a time, in order.
class Resource {
 public:
  /// Returns when the use ends.
  double use(double ready, double seconds) { return free_ = std::max(free_, ready) + seconds; }

 private:
  double free_ = 0;
};

struct Link {
  Resource out;
  Resource in;
};

/// The resources of one IPC group, and how long each step occupies them.
class Node {
 public:
  Node(const Schedule& schedule, const Hardware& hardware, const Machine& members, int groups)
      : schedule_(schedule),
        hardware_(hardware),
        members_(members),
        gpus_(hardware.is_one_gpu ? 1 : members.parts()),
        ranks_(members.ranks()) {
    const double sharers = hardware.is_one_gpu ? groups : 1;
    std::vector<double> held(gpus_.size());
    for (const Buffer& buffer : schedule.buffers) {
      if (buffer.kind != Buffer::Kind::pinned)
        held[index_of(buffer.part)] += sharers * static_cast<double>(buffer.bytes);
    }
    const double most = std::ranges::max(held);
    const double cached = most <= hardware.cache_bytes ? 1 : hardware.cache_bytes / most;
    memory_cost_ = sharers * (cached / std::max(hardware.cache_rate, hardware.memory_rate) +
                              (1 - cached) / hardware.memory_rate);
    uncached_cost_ = sharers / hardware.memory_rate;
    // The branches of a graph run side by side, so one kernel's start and end overlap the work of another.
    const bool overlaps_kernels = is_one_graph(schedule, groups);
    kernel_cost_ = overlaps_kernels ? 0 : sharers * hardware.kernel_seconds;
    kernel_latency_ = overlaps_kernels ? hardware.kernel_seconds : 0;
    host_cost_ = sharers / hardware.host_rate;
    peer_cost_ = hardware.peer_rate > 0 ? 1 / hardware.peer_rate : host_cost_;
    // A group with some of a node's GPUs has that share of its network.
    const double groups_on_node =
        std::max(static_cast<double>(hardware.gpus_per_node) / members.parts(), 1.0);
    const bool has_network = hardware.network_rate > 0;
    network_cost_ = has_network ? groups_on_node / hardware.network_rate : host_cost_;
    cards_cost_ =
        has_network ? hardware.cards_per_node / (hardware.cards_per_rank * hardware.network_rate) : 0;
  }

  /// The host's work to issue a step with that many event records and waits. Returns when it ends.
  double issue(const Step& step, double ready, int events) {
    if (step.kind == Step::Kind::receive) return ready;
    if (step.kind == Step::Kind::send) return mpi_thread(step.part).use(ready, hardware_.message_seconds);
    return launch_thread(step.part).use(ready, hardware_.launch_seconds + events * hardware_.event_seconds);
  }

  double run(const Step& step, double ready) {
    // MPI's work on a receive comes when it is matched, not when it is posted.
    if (step.kind == Step::Kind::receive) ready = mpi_thread(step.part).use(ready, hardware_.message_seconds);
    if (step.is_message()) return run_message(step, ready) + hardware_.network_seconds;
    if (step.kind == Step::Kind::transfer) return run_transfer(step, ready) + hardware_.kernel_seconds;
    return run_kernels(step, ready);
  }

 private:
  struct Gpu {
    Resource thread;
    Resource memory;
    Link peers;
    Link host;
  };

  struct Rank {
    Resource thread;  // the one that calls MPI
    Link cards;       // those that MPI uses for this rank
  };

  [[nodiscard]] int index_of(int part) const { return hardware_.is_one_gpu ? 0 : part; }
  Gpu& gpu(int part) { return gpus_[index_of(part)]; }
  Rank& rank_of(int part) { return ranks_[members_.rank_of(part)]; }
  Resource& mpi_thread(int part) { return rank_of(part).thread; }

  // As in the engine, the thread that calls MPI also launches the kernels if the rank has only one GPU.
  Resource& launch_thread(int part) {
    const bool has_one_gpu = hardware_.is_one_gpu || members_.parts_of(members_.rank_of(part)) == 1;
    return has_one_gpu ? mpi_thread(part) : gpu(part).thread;
  }

  // What one pass of a step moves.
  struct Traffic {
    double bytes = 0;
    double ragged_rows = 0;  // that do not fill whole lines
  };

  [[nodiscard]] Traffic traffic_of(const Step& step, double passes) const {
    Traffic traffic;
    const auto add = [&](const Regions& regions, double share) {
      for (const planner::Region& region : regions) {
        const planner::Array& array = schedule_.array_of(region);
        const int along = row_axis_of(array);
        const Index row = along < grid_axes ? region.box.extent(along) : 1;
        const bool is_ragged = row > 1 && row * size_of(array.element) % line_bytes != 0;
        const Index ragged_rows = is_ragged ? region.box.volume() / row : 0;
        traffic.bytes += share * static_cast<double>(schedule_.bytes_of(region));
        traffic.ragged_rows += share * static_cast<double>(ragged_rows);
      }
    };
    add(step.loads, 1);
    add(step.stores, 1 / std::max(static_cast<double>(step.multipliers.size()), 1.0));
    add(step.multipliers, 1.0 / passes);
    return traffic;
  }

  // Memory moves in whole lines, so a ragged row touches about one more than its bytes need.
  [[nodiscard]] double copy_seconds(const Traffic& traffic) const {
    return (traffic.bytes + traffic.ragged_rows * line_bytes) * memory_cost_;
  }

  // A transform gains little from the cache, and its narrow tiles straddle the lines of ragged rows however
  // long those are. Only a step's first pass pays that, since further axes mostly share a kernel with it.
  [[nodiscard]] double first_pass_seconds(const Traffic& traffic) const {
    const double ratio = traffic.ragged_rows > 0 ? hardware_.ragged_ratio : hardware_.pass_ratio;
    return std::max(ratio * traffic.bytes * uncached_cost_, copy_seconds(traffic));
  }

  // Only the first kernel loads from peers, and only the last stores to them. Each is limited by its own
  // GPU's link, since all GPUs access all their peers at once. If one kernel does both, each direction of
  // that link carries its loads or its stores, and also the peers' stores or loads.
  double run_kernels(const Step& step, double ready) {
    const auto far_seconds = [&](const Regions& regions) {
      Index bytes = 0;
      for (const planner::Region& region : regions) {
        if (index_of(schedule_.buffer_of(region).part) != index_of(step.part))
          bytes += schedule_.bytes_of(region);
      }
      return static_cast<double>(bytes) * peer_cost_;
    };
    const double passes = weigh_in_passes(schedule_, step);
    const Traffic traffic = traffic_of(step, passes);
    const double busy = step.has_operation()
                            ? first_pass_seconds(traffic) + (passes - 1) * copy_seconds(traffic)
                            : copy_seconds(traffic);
    // A pass of a transform waits for its first loads, and later for its last stores. The second wait takes
    // as long as the shortest kernel, but other streams may use the memory meanwhile.
    const double occupied = busy + passes * kernel_cost_;
    const double latency = passes * (kernel_latency_ + (step.has_operation() ? hardware_.kernel_seconds : 0));
    const auto kernels = static_cast<int>(std::lround(passes));
    Gpu& own = gpu(step.part);
    for (int kernel = 0; kernel < kernels; ++kernel) {
      double end = own.memory.use(ready, occupied / kernels) + latency / kernels;
      const double loading = kernel == 0 ? far_seconds(step.loads) : 0;
      const double storing = kernel + 1 == kernels ? far_seconds(step.stores) : 0;
      if (loading > 0) end = std::max(end, own.peers.in.use(ready, loading + storing));
      if (storing > 0) end = std::max(end, own.peers.out.use(ready, loading + storing));
      ready = end;
    }
    return ready;
  }

  double run_transfer(const Step& step, double ready) {
    const Buffer& from = schedule_.buffer_of(step.loads[0]);
    const Buffer& to = schedule_.buffer_of(step.stores[0]);
    const auto bytes = static_cast<double>(schedule_.bytes_of(step.loads));
    if (to.kind == Buffer::Kind::pinned) return gpu(from.part).host.out.use(ready, bytes * host_cost_);
    if (from.kind == Buffer::Kind::pinned) return gpu(to.part).host.in.use(ready, bytes * host_cost_);
    if (index_of(from.part) == index_of(to.part))
      return gpu(to.part).memory.use(ready, 2 * bytes * memory_cost_);
    return std::max(gpu(from.part).peers.out.use(ready, bytes * peer_cost_),
                    gpu(to.part).peers.in.use(ready, bytes * peer_cost_));
  }

  double run_message(const Step& step, double ready) {
    const bool sends = step.kind == Step::Kind::send;
    const auto way = sends ? &Link::out : &Link::in;
    const Regions& blocks = step.packed_blocks();
    const auto bytes = static_cast<double>(schedule_.bytes_of(blocks));
    const double end = std::max((network_.*way).use(ready, bytes * network_cost_),
                                (rank_of(step.part).cards.*way).use(ready, bytes * cards_cost_));
    if (schedule_.buffer_of(blocks[0]).kind == Buffer::Kind::pinned) return end;
    Gpu& own = gpu(step.part);
    if (hardware_.is_one_gpu) return std::max(end, own.memory.use(ready, bytes * memory_cost_));
    Link& link = hardware_.messages_take_peer_link ? own.peers : own.host;
    return std::max(end, (link.*way).use(ready, bytes * host_cost_));
  }

  const Schedule& schedule_;
  const Hardware& hardware_;
  const Machine& members_;
  std::vector<Gpu> gpus_;
  std::vector<Rank> ranks_;
  Link network_;
  double kernel_cost_;
  double kernel_latency_;
  double memory_cost_;  // seconds for a byte, like the next five
  double uncached_cost_;
  double peer_cost_;
  double host_cost_;
  double network_cost_;
  double cards_cost_;
};

// A call starts once the one before it has ended on all parts.
double seconds_between_calls(const Hardware& hardware, const Machine& members) {
  return (members.ranks() > 1 ? hardware.barrier_seconds : 0) +
         (members.parts() > members.ranks() ? hardware.wait_seconds : 0);
}

// The host launches a call's graph while the call before it runs, so the slower of the two sets the pace.
double simulate_graph(const Schedule& schedule, const Hardware& hardware, const Machine& members) {
  Events events(schedule.steps.size());
  order_graph(events, schedule.steps, hardware, members);
  Node node(schedule, hardware, members, 1);
  double end = 0;
  events.play([&](int event, double ready) {
    const int step = event / 2;
    if (event == Events::issue(step)) return ready;
    const double finished = node.run(schedule.steps[step], ready);
    end = std::max(end, finished);
    return finished;
  });
  int most_parts = 0;
  for (int rank = 0; rank < members.ranks(); ++rank)
    most_parts = std::max(most_parts, members.parts_of(rank));
  return std::max(end + seconds_between_calls(hardware, members),
                  hardware.graph_seconds + most_parts * hardware.graph_part_seconds);
}

}  // namespace

bool is_worth_a_graph(const Schedule& schedule) {
  constexpr Index most_modes = Index{1} << 23;  // on a part
  return std::ranges::all_of(schedule.arrays, [&](const planner::Array& array) {
    return array.box.volume() <= (is_real(array.element) ? 2 : 1) * most_modes;
  });
}

// A poll looks at every open request, so with many messages the polls are further apart.
Index sends_between_polls(Index messages) { return std::max<Index>(8, messages / 64); }

double simulate(const Schedule& schedule, const Hardware& hardware, const Machine& members, int groups) {
  const std::vector<Step>& steps = schedule.steps;
  if (steps.empty()) return 0;
  if (is_one_graph(schedule, groups)) return simulate_graph(schedule, hardware, members);
  Events events(steps.size());
  order_steps(events, steps, hardware, members, groups > 1);
  mirror_sends(events, steps);
  order_bursts(events, steps, members);
  const std::vector<int> counts = count_events(steps, members.parts());

  Node node(schedule, hardware, members, groups);
  std::optional<double> start;
  double end = 0;
  double returned = 0;
  events.play([&](int event, double ready) {
    const int step = event / 2;
    if (event == Events::issue(step)) {
      const double issued = node.issue(steps[step], ready, counts[step]);
      returned = std::max(returned, issued);
      return issued;
    }
    start = start.value_or(ready);
    const double finished = node.run(steps[step], ready);
    end = std::max(end, finished);
    return finished;
  });
  // A call's first step is issued while the call before it still runs. But if it has messages, the host must
  // first complete that call's, post the new receives and wake its threads. Six launches fit that time.
  const double between_calls_on_host = groups > 1 ? 6 * hardware.launch_seconds : 0;
  return std::max(end - start.value() + seconds_between_calls(hardware, members),
                  returned + between_calls_on_host);
}

}  // namespace hyfft::model
