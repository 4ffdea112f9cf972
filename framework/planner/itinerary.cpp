#include "framework/planner/itinerary.hpp"

#include <algorithm>
#include <utility>

#include "framework/planner/search.hpp"

namespace hyfft::planner {
namespace {

// Smaller chunks cost more in launches, and smaller messages more in latency, than their overlap gains.
constexpr Index least_chunk_bytes = Index{16} << 20;
constexpr Index least_chunk_bytes_in_one_rank = Index{64} << 20;  // where there is no network to overlap
constexpr Index least_message_bytes = Index{1} << 20;
constexpr Index most_automatic_chunks = 16;

/// The visit's boxes, with the batch, in a grid of that size.
Spread spread_of(const Task& task, const Visit& visit, Element element, const Index3& size) {
  Spread spread{element, visit.boxes};
  for (Block& box : spread.boxes) {
    if (box.empty()) continue;
    box.upper[batch_axis] = task.batch;
    for (int axis = 0; axis < grid_axes; ++axis) {
      if (visit.axes[axis]) box.upper[axis] = size[axis];
    }
  }
  return spread;
}

Stage make_stage(const Task& task, const Visit& visit, Element element) {
  const Element result = visit.axes[halved_axis] ? task.spectrum_element() : element;
  Stage stage{spread_of(task, visit, element, task.size),
              spread_of(task, visit, result, task.spectrum_size()), visit.axes, order_for(visit.axes)};
  for (int axis = 0; axis < grid_axes; ++axis)
    stage.prunes =
        stage.prunes || (visit.axes[axis] && task.spectrum_size()[axis] < task.unpruned_size()[axis]);
  return stage;
}

void cut(Stage& stage, int wanted_chunks, const Machine& machine) {
  stage.is_cut = true;
  stage.cut_axis = 0;
  while (stage.cut_axis < grid_axes && stage.axes[stage.cut_axis]) ++stage.cut_axis;

  const auto thickest = [&](int axis) {
    return std::ranges::max(stage.after.boxes, {}, [&](const Block& box) { return box.extent(axis); })
        .extent(axis);
  };
  const Index bytes =
      std::ranges::max(stage.after.boxes, {}, &Block::volume).volume() * size_of(stage.after.element);
  const Index least_bytes = machine.ranks() == 1
                                ? least_chunk_bytes_in_one_rank
                                : std::max(least_chunk_bytes, least_message_bytes * machine.parts());
  const Index by_size = std::clamp<Index>(bytes / least_bytes, 1, most_automatic_chunks);
  const Index chunks = wanted_chunks > 0 ? wanted_chunks : by_size;
  // A slice of all fields lands in one stretch of the next stage's array, which some whole fields would not.
  if (thickest(stage.cut_axis) < std::min(chunks, thickest(batch_axis))) stage.cut_axis = batch_axis;
  stage.chunks = static_cast<int>(std::min(thickest(stage.cut_axis), chunks));
}

// The even stages or the odd ones: whichever have more work to hide the exchanges behind.
void cut_every_other(std::vector<Stage>& stages, int wanted_chunks, const Machine& machine) {
  std::array<std::size_t, 2> work{};
  for (std::size_t i = 0; i < stages.size(); ++i) work[i % 2] += stages[i].axes.count();
  for (std::size_t i = work[1] > work[0] ? 1 : 0; i < stages.size(); i += 2)
    cut(stages[i], wanted_chunks, machine);
}

}  // namespace

Itinerary choose_itinerary(const Task& task, const Machine& machine) {
  Itinerary itinerary{.scale = task.forward_scale,
                      .in_place = task.in_place,
                      .overwrite_input = task.overwrite_input,
                      .transforms = task.transforms};
  Element element = task.element;
  for (const Visit& visit : find_visits(task, machine)) {
    itinerary.stages.push_back(make_stage(task, visit, element));
    element = itinerary.stages.back().after.element;
  }
  if (itinerary.stages.size() > 1) cut_every_other(itinerary.stages, task.chunks, machine);
  return itinerary;
}

Itinerary reverse(Itinerary forward, double scale) {
  std::ranges::reverse(forward.stages);
  for (Stage& stage : forward.stages) std::swap(stage.before, stage.after);
  forward.direction = Direction::backward;
  forward.scale = scale;
  return forward;
}

Itinerary there_and_back(Itinerary forward, const Task& task, const Machine& machine) {
  std::vector<Stage>& stages = forward.stages;
  while (stages.size() > 1 && stages.back().axes.none()) stages.pop_back();
  for (std::size_t i = 0; i < stages.size(); ++i) {
    stages[i].is_cut = false;
    stages[i].chunks = 1;
    if ((stages.size() - i) % 2 == 0) cut(stages[i], task.chunks, machine);
  }
  forward.scale = task.forward_scale * task.backward_scale;
  forward.multipliers = task.multipliers;
  return forward;
}

}  // namespace hyfft::planner
