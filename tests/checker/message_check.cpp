#include "tests/checker/message_check.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "tests/checker/dataflow_check.hpp"

namespace hyfft::planner {
namespace {

// Whether the regions, in their order, fill `rows` rows of one buffer and nothing else.
bool fill_rows(const Schedule& schedule, const Regions& regions, Index row_bytes, Index rows, Index pitch) {
  if (regions.empty() || row_bytes <= 0 || (rows > 1 && pitch < row_bytes)) return false;
  const Access first = schedule.access(regions.front(), false);
  Index done = 0;
  for (const Region& region : regions) {
    const Access access = schedule.access(region, false);
    const Index bytes = schedule.bytes_of(region);
    const Index begin = first.begin + done / row_bytes * pitch + done % row_bytes;
    if (access.buffer != first.buffer || access.begin != begin || access.end != begin + bytes ||
        done % row_bytes + bytes > row_bytes)
      return false;
    done += bytes;
  }
  return done == rows * row_bytes;
}

}  // namespace

void check_layout(const Schedule& schedule, int rank, const Step& step) {
  if (step.is_message()) {
    if (!fill_rows(schedule, step.packed_blocks(), schedule.bytes_of(step.packed_blocks()), 1, 0))
      report(rank, step, "moves bytes that have gaps");
    return;
  }
  const auto [row_bytes, rows, load_pitch, store_pitch] = step.transfer;
  if (!fill_rows(schedule, step.loads, row_bytes, rows, load_pitch) ||
      !fill_rows(schedule, step.stores, row_bytes, rows, store_pitch))
    report(rank, step, "moves other bytes than those of its regions");
  if (!are_laid_out_alike(schedule, step.loads, schedule, step.stores))
    report(rank, step, "moves bytes between different layouts");
}

void check_message_count(const Schedule& schedule, const Machine& machine, int rank) {
  using SendsByPeer = std::map<int, std::vector<const Step*>>;
  std::map<std::pair<int, int>, SendsByPeer> sends;  // by round and endpoint
  for (const Step& step : schedule.steps) {
    if (step.kind != Step::Kind::send) continue;
    const int endpoint = machine.endpoint_of(machine.first_part(rank) + step.part);
    sends[{step.round, endpoint}][machine.endpoint_of(step.peer_part)].push_back(&step);
  }
  for (const auto& [key, by_peer] : sends) {
    Index count = 0;
    for (const auto& [peer, steps] : by_peer) count += std::ssize(steps);
    if (count > std::max<Index>(std::ssize(by_peer), machine.parts_of_endpoint(key.second)))
      report(rank, *by_peer.begin()->second.front(), "is one of too many messages");
  }
}

}  // namespace hyfft::planner
