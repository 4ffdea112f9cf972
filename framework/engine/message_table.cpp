#include "framework/engine/message_table.hpp"

namespace hyfft::engine {

// Communication buffers never move, so a message is the same in every call.
MessageTable::MessageTable(std::deque<Program>& programs, planner::Grouping grouping) {
  const auto count = static_cast<int>(programs.size());
  for (int number = 0; number < count; ++number) {
    Program& program = programs[number];
    const planner::Schedule& schedule = program.schedule();
    for (std::vector<int>& steps : group_messages(schedule, program.messages(), grouping)) {
      MessageGroup& group = groups_.emplace_back();
      for (const int index : steps) {
        const planner::Step& step = schedule.steps[index];
        const bool sends = step.kind == planner::Step::Kind::send;
        const Operands& operands = program.operands_of(program.instruction(index));
        group.push_back({sends ? Message::Way::out : Message::Way::in,
                         (sends ? operands.loads : operands.stores)[0].pointer,
                         schedule.bytes_of(step.packed_blocks()), step.peer, step.number * count + number,
                         step.part, step.peer_part});
      }
      steps_.push_back(std::move(steps));
    }
    firsts_.push_back(static_cast<int>(groups_.size()));
  }
}

}  // namespace hyfft::engine
