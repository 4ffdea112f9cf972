#include "framework/engine/nccl_rounds.hpp"

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include "framework/engine/part_queues.hpp"

namespace hyfft::engine {
namespace {

// The kernels of two NCCL communicators may wait for each other if they run at once. So the rounds of a plan
// follow the last call of the plan that had NCCL before it.
std::mutex last_nccl_plan_mutex;
const Event* last_nccl_plan_end = nullptr;

}  // namespace

NcclRounds::Streams::Streams(const Parts& parts) {
  for (const auto& part : parts) {
    const Part::Scope scope(*part);
    queues.push_back(owned.emplace_back(part->make_queue()).get());
  }
}

NcclRounds::NcclRounds(const Communicator& communicator, const Parts& parts, std::deque<Program>& programs,
                       const Event* call_end, double timeout)
    : parts_(parts),
      programs_(programs),
      call_end_(call_end),
      table_(programs, planner::Grouping::rounds),
      own_(parts),
      transport_(communicator, parts, table_.take_groups(), timeout) {
  for (int program = 0; program < std::ssize(programs); ++program) {
    for (int round = table_.first(program); round < table_.first(program + 1); ++round)
      rounds_.push_back(make_round(programs[program], table_.steps(round)));
  }
  for (const auto& part : parts) {
    const Part::Scope scope(*part);
    fork_join_events_.push_back(part->make_event(false));
  }
}

NcclRounds::~NcclRounds() {
  const std::scoped_lock lock(last_nccl_plan_mutex);
  if (last_nccl_plan_end == call_end_) last_nccl_plan_end = nullptr;
}

NcclRounds::Round NcclRounds::make_round(Program& program, std::span<const int> messages) const {
  Round round;
  round.ends.resize(parts_.size());
  std::set<const Event*> awaited;
  for (const int index : messages) {
    Instruction& message = program.instruction(index);
    for (const int wait : message.step->waits) {
      if (awaited.insert(program.instruction(wait).finished.get()).second) round.waits.push_back(wait);
    }
    const Part& part = *parts_[message.step->part];
    const Part::Scope scope(part);
    if (!round.ends[part.number()]) round.ends[part.number()] = part.make_event(false);
    message.finished = round.ends[part.number()];
  }
  return round;
}

void NcclRounds::connect(const Workspace& workspace) {
  std::vector<std::span<std::byte>> buffers(parts_.size());
  for (int part = 0; part < std::ssize(parts_); ++part) buffers[part] = workspace.buffers(part);
  follow_other_plans();
  transport_.connect(own_.queues, buffers);
}

void NcclRounds::begin_call(int program, std::span<Queue* const> first, bool is_captured) {
  program_ = &programs_[program];
  next_ = table_.first(program);
  end_ = table_.first(program + 1);
  if (is_captured) {
    captured_ = Streams(parts_);
  } else {
    follow_other_plans();
  }
  queues_ = is_captured ? captured_.queues : own_.queues;
  order(first, queues_);
  transport_.begin(program, queues_);
}

void NcclRounds::end_call(std::span<Queue* const> first) {
  order(queues_, first);
  queues_ = {};
}

void NcclRounds::follow_other_plans() const {
  if (call_end_ == nullptr) return;
  const std::scoped_lock lock(last_nccl_plan_mutex);
  const Event* end = std::exchange(last_nccl_plan_end, call_end_);
  if (end == nullptr || end == call_end_) return;
  for (Queue* queue : own_.queues) {
    const Part::Scope scope(queue->owner());
    queue->wait(*end);
  }
}

bool NcclRounds::enqueue_ready(barrier::Word stamp, Tracer* tracer) {
  const auto is_settled = [&](int step) { return program_->instruction(step).is_settled(stamp); };
  const int first = next_;
  while (!is_done() && std::ranges::all_of(rounds_[next_].waits, is_settled)) enqueue(next_++, stamp, tracer);
  return next_ > first;
}

// NCCL's kernel spins, and may hold up others on its GPU. So it starts on no part before all are ready.
void NcclRounds::enqueue(int round, barrier::Word stamp, Tracer* tracer) {
  const auto on_each_part = [&](const auto& work) {
    for (Queue* queue : queues_) {
      const Part::Scope scope(queue->owner());
      if (Event* end = rounds_[round].ends[queue->owner().number()].get()) work(*queue, *end);
    }
  };
  const auto time_messages = [&](void (Tracer::*mark)(int, Queue&)) {
    if (tracer == nullptr) return;
    for (const int index : table_.steps(round)) {
      Queue& queue = *queues_[program_->instruction(index).step->part];
      const Part::Scope scope(queue.owner());
      (tracer->*mark)(index, queue);
    }
  };

  on_each_part([&](Queue& queue, Event& /*end*/) {
    for (const int wait : rounds_[round].waits) queue.wait(*program_->instruction(wait).finished);
  });
  time_messages(&Tracer::begin_on_queue);
  transport_.enqueue(round, queues_);
  time_messages(&Tracer::end_on_queue);
  on_each_part([](Queue& queue, Event& end) { queue.record(end); });
  for (const int index : table_.steps(round)) program_->instruction(index).settle(stamp);
}

void NcclRounds::order(std::span<Queue* const> earlier, std::span<Queue* const> later) const {
  for (const auto& part : parts_) {
    const Part::Scope scope(*part);
    Event& event = *fork_join_events_[part->number()];
    earlier[part->number()]->record(event);
    later[part->number()]->wait(event);
  }
}

void NcclRounds::give_up() noexcept {
  transport_.give_up();
  if (queues_.data() == own_.queues.data()) cancel_all(own_.owned);
}

}  // namespace hyfft::engine
