#include "framework/trace/span.hpp"

#include <algorithm>
#include <string_view>

namespace hyfft::engine {
namespace {

using planner::Buffer;
using planner::Region;
using planner::Schedule;
using planner::Step;

Span::Work work_of(const Step& step) {
  if (step.is_message()) return step.kind == Step::Kind::send ? Span::Work::send : Span::Work::receive;
  return step.has_operation() || step.has_atoms() ? Span::Work::transform : Span::Work::copy;
}

LinkBytes moved_by_transform(const Schedule& schedule, const Step& step) {
  Index bytes = 0;
  for (const planner::Regions* side : {&step.loads, &step.stores}) {
    for (const Region& region : *side)
      bytes += schedule.buffer_of(region).part == step.part ? 0 : schedule.bytes_of(region);
  }
  return {.peer = bytes, .fused = bytes};
}

LinkBytes moved_by_copy(const Schedule& schedule, const Step& step) {
  LinkBytes moved;
  for (std::size_t i = 0; i < step.loads.size(); ++i) {
    const Buffer& from = schedule.buffer_of(step.loads[i]);
    const Buffer& to = schedule.buffer_of(step.stores[i]);
    Index& link = from.part == to.part ? moved.device : moved.peer;
    const bool is_staged = from.kind == Buffer::Kind::pinned || to.kind == Buffer::Kind::pinned;
    (is_staged ? moved.host : link) +=
        std::min(schedule.bytes_of(step.loads[i]), schedule.bytes_of(step.stores[i]));  // one may be narrow
  }
  return moved;
}

}  // namespace

Span span_of(const Schedule& schedule, const Step& step) {
  Span span{.work = work_of(step),
            .stage = step.stage,
            .chunk = step.chunk,
            .phase = step.phase,
            .part = step.part,
            .stream = step.stream,
            .peer = step.is_message() ? step.peer : -1};
  std::string_view(step.name).copy(span.name.data(), span.name.size() - 1);
  for (const Region& region : step.loads.empty() ? step.stores : step.loads)
    span.bytes += schedule.bytes_of(region);
  if (span.work == Span::Work::transform) span.moved = moved_by_transform(schedule, step);
  if (span.work == Span::Work::copy) span.moved = moved_by_copy(schedule, step);
  if (span.work == Span::Work::send) span.moved.network = span.bytes;
  return span;
}

}  // namespace hyfft::engine
