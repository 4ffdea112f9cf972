#include "framework/planner/chunks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "framework/planner/builder.hpp"
#include "framework/planner/messages.hpp"

namespace hyfft::planner {
namespace {

constexpr Index kibibyte = 1024;
constexpr Index mebibyte = 1024 * kibibyte;

// The most chunks that a box of that many bytes is worth. Smaller chunks lose more to kernel launches, and
// smaller messages more to latency, than their overlap gains. Within one rank there is no network to overlap.
Index chunks_for_speed(Index bytes, const Machine& machine) {
  const Index least = machine.ranks() == 1 ? 64 * mebibyte : mebibyte * std::max(16, machine.parts());
  return std::clamp<Index>(bytes / least, 1, 16);
}

// The largest fraction of a part's exchanged data that goes to other ranks, if all parts exchange equally.
double largest_far_share(const Machine& machine) {
  int fewest = machine.parts();
  for (int rank = 0; rank < machine.ranks(); ++rank) {
    if (machine.parts_of(rank) > 0) fewest = std::min(fewest, machine.parts_of(rank));
  }
  return 1 - static_cast<double>(fewest) / machine.parts();
}

// A joined message lies on one part of its endpoint. If the messages do not go round evenly, some part holds
// this many times its share of them.
double unevenness_of_messages(const Machine& machine) {
  double most = 1;
  for (int endpoint = 0; endpoint < machine.endpoints(); ++endpoint) {
    const int parts = machine.parts_of_endpoint(endpoint);
    if (parts <= 1) continue;
    const int far_parts =
        machine.parts() - machine.parts_of(machine.rank_of(machine.first_part_of_endpoint(endpoint)));
    const int peers = std::max(far_parts / parts, 1);
    const int messages = peers * messages_per_peer(parts, peers);
    most = std::max(most, static_cast<double>(round_up(messages, parts)) / messages);
  }
  return most;
}

// The memory that a part's packed blocks take for each chunk in flight, in units of one tile. It counts both
// the exchange that leads to a cut stage and the one that leaves it.
double packed_blocks_held(const std::vector<Stage>& stages, const Chunking& chunking,
                          const Machine& machine) {
  const double far = largest_far_share(machine);
  const double near = chunking.peer == Peer::store ? 0 : 1 - far;
  const bool is_direct = chunking.route == MpiRoute::direct;
  const bool ends_only_copy = stages.front().axes.none() || stages.back().axes.none();
  // The stage that is not cut must pack if its array is the caller's. With several exchanges it may also have
  // to, because its overlaps can have gaps. It must too if MPI takes the blocks of several parts from one
  // GPU.
  const bool packs_far = stages.size() > 2 || (is_direct && machine.endpoints() < machine.parts());
  const double packed = std::max(ends_only_copy ? 1.0 : 0.0, packs_far ? far : 0);
  const double excess = 2 * far * (unevenness_of_messages(machine) - 1);
  return (far * (is_direct ? 1 : 3) + excess + 2 * near + packed) *
         static_cast<double>(std::min<std::size_t>(stages.size() - 1, 2));
}

// The target for a part's workspace, as a multiple of its share of the grid.
double most_shares(const std::vector<Stage>& stages) { return stages.size() == 2 ? 1.28 : 2.28; }

// A workspace that exceeds the `held` bytes of whole boxes by no more than this is not worth the time that
// more chunks would cost.
Index negligible_bytes(const Chunking& chunking, Index held) {
  return chunking.has_gpus ? std::max(32 * mebibyte, 128 * mebibyte - held) : mebibyte;
}

// The number of chunks that keeps the workspace within `most_shares`, if stage `index` has boxes of `bytes`.
// It gives fewer where the messages would become tiny.
Index chunks_for_memory(Index bytes, const std::vector<Stage>& stages, std::size_t index,
                        const Chunking& chunking, const Machine& machine) {
  const Index grids = std::min<Index>(
      std::ranges::count_if(stages, [](const Stage& stage) { return !stage.is_cut && stage.axes.any(); }), 2);
  const double spare_shares = most_shares(stages) - static_cast<double>(grids);
  const double room = std::max(spare_shares * static_cast<double>(bytes),
                               static_cast<double>(negligible_bytes(chunking, grids * bytes)));
  const double scratch = stages[index].axes.any() ? 1 : 0;
  const double packed_blocks = packed_blocks_held(stages, chunking, machine);
  const auto enough_with = [&](int in_flight) {
    return static_cast<Index>(
        std::ceil((scratch + in_flight * packed_blocks) * static_cast<double>(bytes) / room));
  };
  int in_flight = 1;
  while (in_flight < chunks_in_flight && enough_with(in_flight) > in_flight) ++in_flight;
  return std::min(enough_with(in_flight), bytes / (32 * kibibyte * machine.parts()));
}

Index thickness_of(const Distribution& distribution, int axis) {
  return std::ranges::max(distribution.boxes, {}, [&](const Block& box) { return box.extent(axis); })
      .extent(axis);
}

// Cuts a stage along an axis that it does not transform: one that is thick enough for all chunks, or else the
// thickest. It avoids an axis along which a neighbouring stage has thinner boxes, since each chunk would go
// to only some of that stage's parts. The batch comes last, because a slice of all fields is contiguous in
// the next stage's array, and a subset of the fields is not.
void cut_along_free_axis(std::vector<Stage>& stages, std::size_t index, Index chunks) {
  Stage& stage = stages[index];
  const auto fitness = [&](int axis) {
    const Index thickness = thickness_of(stage.after, axis);
    const bool is_even =
        (index == 0 || thickness_of(stages[index - 1].after, axis) >= thickness) &&
        (index + 1 == stages.size() || thickness_of(stages[index + 1].before, axis) >= thickness);
    return std::pair(stage.axes[axis] ? 0 : std::min(thickness, chunks), is_even);
  };
  stage.cut_axis = std::ranges::max(std::array{0, 1, 2, batch_axis}, {}, fitness);
  stage.chunks = static_cast<int>(fitness(stage.cut_axis).first);
}

// Across ranks, the stages with more axes to transform are cut, since their work hides the network best.
// Within one rank it is better to cut a stage with a single axis: its one pass loads or stores directly in
// the peers' memory, and needs no scratch.
int first_to_cut(const std::vector<Stage>& stages, const Chunking& chunking, const Machine& machine) {
  std::array<std::size_t, 2> work{};
  for (std::size_t i = 0; i < stages.size(); ++i) work[i % 2] += stages[i].axes.count();
  const bool needs_no_packed_blocks = machine.ranks() == 1 && chunking.peer == Peer::store;
  if (needs_no_packed_blocks && stages.size() == 2 && work[0] * work[1] > 0) return work[1] < work[0] ? 1 : 0;
  return work[1] > work[0] ? 1 : 0;
}

Index largest_bytes(const Distribution& distribution) {
  return std::ranges::max(distribution.boxes, {}, &Block::volume).volume() * size_of(distribution.element);
}

}  // namespace

Cut usual_cut(const Decomposition& decomposition, const Chunking& chunking, const Machine& machine) {
  const std::vector<Stage>& stages = decomposition.stages;
  const int first = may_cut_either(decomposition) ? first_to_cut(stages, chunking, machine)
                                                  : static_cast<int>(stages.size() % 2);
  Index bytes = 0;
  for (std::size_t i = first; i < stages.size(); i += 2)
    bytes = std::max(bytes, largest_bytes(stages[i].after));
  return {first, chunking.chunks > 0 ? chunking.chunks : static_cast<int>(chunks_for_speed(bytes, machine))};
}

bool may_cut_either(const Decomposition& decomposition) {
  return decomposition.multipliers.empty() && decomposition.stages.size() > 1;
}

Index workspace_bound(const Decomposition& decomposition, const Chunking& chunking) {
  Index share = 0;
  for (const Stage& stage : decomposition.stages) share = std::max(share, largest_bytes(stage.after));
  const double shares = most_shares(decomposition.stages);
  const Index held = static_cast<Index>(shares) * share;
  return std::max(static_cast<Index>(shares * static_cast<double>(share)),
                  held + negligible_bytes(chunking, held));
}

void cut_into_chunks(Decomposition& decomposition, const Cut& cut, const Chunking& chunking,
                     const Machine& machine) {
  std::vector<Stage>& stages = decomposition.stages;
  const std::size_t first = may_cut_either(decomposition) ? cut.first : stages.size() % 2;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    stages[i].is_cut = i % 2 == first;
    stages[i].chunks = 1;
  }
  for (std::size_t i = first; i < stages.size(); i += 2) {
    if (chunking.chunks > 0 || !cut.saves_memory) {
      cut_along_free_axis(stages, i, chunking.chunks > 0 ? chunking.chunks : cut.chunks);
      continue;
    }
    const Distribution& distribution = stages[i].after;
    const Index bytes = largest_bytes(distribution);
    const Index for_memory = std::max<Index>(chunks_for_memory(bytes, stages, i, chunking, machine), 1);
    cut_along_free_axis(stages, i, std::max<Index>(cut.chunks, for_memory));
    // The thickest slice decides the memory, so add chunks until that one is thin enough.
    const Index thickness = thickness_of(distribution, stages[i].cut_axis);
    const Index thin_enough = divide_up(thickness, std::max<Index>(thickness / for_memory, 1));
    stages[i].chunks =
        static_cast<int>(std::min<Index>(std::max<Index>(stages[i].chunks, thin_enough), max_chunks));
  }
}

}  // namespace hyfft::planner
