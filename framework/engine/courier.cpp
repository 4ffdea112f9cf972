#include "framework/engine/courier.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "kernels/fail.hpp"

namespace hyfft::engine {

using planner::Step;

Courier::Courier(Communicator& communicator, const Parts& parts, double timeout)
    : messenger_(communicator), parts_(parts), timeout_(timeout) {}

void Courier::prepare_for(const Program& program) {
  const std::vector<Step>& steps = program.schedule().steps;
  if (std::ranges::any_of(steps, [&](const Step& step) { return step.number > messenger_.max_number(); })) {
    fail("two ranks would exchange more messages than MPI has tags ({}); lower HYFFT_CHUNKS",
         messenger_.max_number());
  }
  messenger_.reserve(program.messages().size());
  waiting_.reserve(program.messages().size());
  answers_.resize(std::max(answers_.size(), steps.size()));
}

void Courier::begin(Program& program, std::uint64_t call, std::span<const std::unique_ptr<Event>> gate,
                    Tracer* tracer) {
  program_ = &program;
  call_ = call;
  gate_ = gate;
  tracer_ = tracer;
  waiting_.assign(program.messages().begin(), program.messages().end());
  last_progress_ = last_look_ = Clock::now();
}

bool Courier::poll() {
  bool has_moved = start_ready_messages();
  for (const int index : messenger_.poll()) {
    if (tracer_ != nullptr) tracer_->end_message(index);
    program_->instruction(index).settled_in.store(call_, std::memory_order_release);
    --in_flight_;
    has_moved = true;
  }
  if (has_moved) {
    last_progress_ = Clock::now();
  } else {
    look_for_trouble();
    if (!parts_.empty()) parts_.front()->advance();
  }
  return has_moved;
}

bool Courier::start_ready_messages() {
  while (!gate_.empty() && gate_.front()->is_reached()) gate_ = gate_.subspan(1);
  if (!gate_.empty()) return false;
  ++round_;
  std::size_t kept = 0;
  for (const int index : waiting_) {
    if (std::ranges::all_of(program_->instruction(index).step->waits,
                            [&](int wait) { return is_finished(wait); })) {
      start(index);
    } else {
      waiting_[kept++] = index;
    }
  }
  const bool has_started = kept < waiting_.size();
  waiting_.resize(kept);
  return has_started;
}

bool Courier::is_finished(int index) {
  const Instruction& instruction = program_->instruction(index);
  if (instruction.settled_in.load(std::memory_order_acquire) != call_) return false;
  if (instruction.step->is_message()) return true;
  Answer& answer = answers_[index];
  if (answer.finished_in != call_ && answer.round != round_) {
    answer.round = round_;
    if (instruction.finished->is_reached()) answer.finished_in = call_;
  }
  return answer.finished_in == call_;
}

void Courier::start(int index) {
  Instruction& instruction = program_->instruction(index);
  const Step& step = *instruction.step;
  const bool sends = step.kind == Step::Kind::send;
  const Operands& operands = program_->operands_of(instruction);
  const Part::Scope scope(*parts_[step.part]);  // some MPIs take the current GPU for that of the memory
  const Part::Range range(*parts_[step.part], instruction.name.c_str());
  if (tracer_ != nullptr) tracer_->begin_message(index);
  messenger_.start(
      {sends ? Message::Way::out : Message::Way::in, (sends ? operands.loads : operands.stores)[0].pointer,
       program_->schedule().bytes_of((sends ? step.loads : step.stores)[0]), step.peer, step.number},
      index);
  ++in_flight_;
}

void Courier::look_for_trouble() {
  constexpr std::chrono::milliseconds interval{2};
  const Clock::time_point now = Clock::now();
  if (now - last_look_ < interval) return;
  last_look_ = now;
  if (const std::optional<std::string> notice = messenger_.find_notice()) throw PeerError(*notice);
  if (timeout_.count() == 0 || in_flight_ == 0 || now - last_progress_ < timeout_) return;

  std::set<int> peers;
  for (const int index : program_->messages()) {
    const Instruction& message = program_->instruction(index);
    if (message.settled_in != call_ && !std::ranges::binary_search(waiting_, index))
      peers.insert(message.step->peer);
  }
  fail("waited {} s for rank {}; check that every rank makes the same calls, or raise HYFFT_TIMEOUT",
       timeout_.count(), fmt::join(peers, ", "));
}

}  // namespace hyfft::engine
