#include "framework/planner/message_groups.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace hyfft::planner {
namespace {

/// The messages of one round that go in one direction between two ranks. Both ranks see the same messages, so
/// they make the same choice.
struct PeerMessages {
  Index count = 0;
  Index bytes = 0;
  int group = -1;

  // MPI copies the messages that it merges, and one more message costs about as much as copying 16 KiB.
  [[nodiscard]] bool is_worth_merging() const { return bytes <= count * 16384; }
};

}  // namespace

std::vector<std::vector<int>> group_messages(const Schedule& schedule, std::span<const int> messages,
                                             Grouping grouping) {
  std::map<std::tuple<int, int, Step::Kind>, PeerMessages> by_peer;
  const auto peer_messages_of = [&](const Step& step) -> PeerMessages& {
    return by_peer[{step.round, step.peer, step.kind}];
  };
  for (const int index : messages) {
    const Step& step = schedule.steps[index];
    ++peer_messages_of(step).count;
    peer_messages_of(step).bytes += schedule.bytes_of(step.packed_block());
  }

  std::vector<std::vector<int>> groups(grouping == Grouping::rounds ? schedule.rounds : 0);
  for (const int index : messages) {
    const Step& step = schedule.steps[index];
    PeerMessages& peer_messages = peer_messages_of(step);
    if (grouping == Grouping::rounds) {
      peer_messages.group = step.round;
    } else if (peer_messages.group < 0 || grouping == Grouping::apart || !peer_messages.is_worth_merging()) {
      peer_messages.group = static_cast<int>(groups.size());
      groups.emplace_back();
    }
    groups[peer_messages.group].push_back(index);
  }
  for (std::vector<int>& group : groups)
    std::ranges::sort(group, {}, [&](int index) { return schedule.steps[index].number; });
  return groups;
}

}  // namespace hyfft::planner
