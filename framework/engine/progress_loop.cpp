#include "framework/engine/progress_loop.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "framework/model/simulation.hpp"

namespace hyfft::engine {

using planner::Step;

ProgressLoop::ProgressLoop(const Communicator& communicator, const Parts& parts,
                           std::deque<Program>& programs, Exchange transport_kind, bool uses_tcp)
    : communicator_(communicator),
      parts_(parts),
      transport_kind_(transport_kind),
      starts_whole_rounds_(uses_tcp && !moves_rounds(transport_kind)),
      table_(programs, moves_rounds(transport_kind) ? planner::Grouping::rounds : planner::Grouping::apart) {
  waiting_.reserve(table_.first(table_.programs()));
  for (const Program& program : programs)
    event_statuses_.resize(std::max(event_statuses_.size(), program.instructions().size()));
  transport_ = open_transport(transport_kind, communicator, parts, table_.take_groups());
}

// MPI may copy or map GPU memory during any of its calls, and some MPIs do so in whatever CUDA context is
// current.
std::optional<Part::Scope> ProgressLoop::enter_first_part() const {
  if (parts_.empty()) return std::nullopt;
  return std::optional<Part::Scope>(std::in_place, *parts_.front());
}

void ProgressLoop::give_up(const std::shared_ptr<void>& memory) noexcept {
  try {
    const std::optional<Part::Scope> scope = enter_first_part();
    transport_->give_up(memory);
  } catch (...) {  // the GPU's context is gone
    transport_->give_up(memory);
  }
}

void ProgressLoop::begin(Program& program, int number, barrier::Word stamp, const Event* previous_end,
                         const Barriers* barriers, Tracer* tracer) {
  program_ = &program;
  program_number_ = number;
  stamp_ = stamp;
  previous_end_ = previous_end;
  barriers_ = barriers;
  tracer_ = tracer;
  waiting_.resize(table_.first(number + 1) - table_.first(number));
  std::iota(waiting_.begin(), waiting_.end(), table_.first(number));
  if (!waiting_.empty()) transport_->begin(number);
  last_progress_ = last_look_ = Clock::now();
}

bool ProgressLoop::poll() {
  const std::optional<Part::Scope> scope = enter_first_part();
  bool has_moved = start_ready_groups();
  for (const int group : transport_->poll()) {
    for (const int index : table_.steps(group)) {
      if (tracer_ != nullptr) tracer_->end_on_host(index);
      program_->instruction(index).settle(stamp_);
    }
    --in_flight_;
    has_moved = true;
  }
  if (has_moved) {
    last_progress_ = Clock::now();
  } else {
    idle();
  }
  return has_moved;
}

void ProgressLoop::idle() {
  check_for_failure();
  if (!parts_.empty() && parts_.front()->advance()) last_progress_ = Clock::now();
}

bool ProgressLoop::start_ready_groups() {
  if (previous_end_ != nullptr && previous_end_->is_reached()) previous_end_ = nullptr;
  if (!transport_->is_ready() || previous_end_ != nullptr) return false;
  ++sweep_;
  std::size_t kept = 0;
  Index sends_left = model::sends_between_polls(std::ssize(program_->messages()));
  const int unready_round = starts_whole_rounds_ ? find_first_unready_round() : 0;
  for (const int group : waiting_) {
    const bool would_overtake = starts_whole_rounds_ ? message_of(group).round >= unready_round
                                                     : kept > 0 && moves_rounds(transport_kind_);
    const bool is_in_burst =
        !starts_whole_rounds_ && !moves_rounds(transport_kind_) && message_of(group).kind == Step::Kind::send;
    if (!would_overtake && (!is_in_burst || sends_left > 0) && can_start(group)) {
      start(group);
      sends_left -= is_in_burst ? 1 : 0;
    } else {
      waiting_[kept++] = group;
    }
  }
  const bool has_started = kept < waiting_.size();
  waiting_.resize(kept);
  return has_started;
}

const Step& ProgressLoop::message_of(int group) const {
  return *program_->instruction(table_.steps(group).front()).step;
}

int ProgressLoop::find_first_unready_round() {
  int first = program_->schedule().rounds;
  for (const int group : waiting_) {
    if (message_of(group).round < first && !can_start(group)) first = message_of(group).round;
  }
  return first;
}

bool ProgressLoop::can_start(int group) {
  return std::ranges::all_of(table_.steps(group), [&](int index) {
    return std::ranges::all_of(program_->instruction(index).step->waits,
                               [&](int wait) { return is_finished(wait); });
  });
}

bool ProgressLoop::is_finished(int index) {
  const Instruction& instruction = program_->instruction(index);
  if (!instruction.is_settled(stamp_)) return false;
  if (!instruction.finished) return true;
  EventStatus& event_status = event_statuses_[index];
  if (event_status.finished_in != stamp_ && event_status.sweep != sweep_) {
    event_status.sweep = sweep_;
    if (instruction.finished->is_reached()) event_status.finished_in = stamp_;
  }
  return event_status.finished_in == stamp_;
}

void ProgressLoop::start(int group) {
  std::optional<Part::Range> range;
  for (const int index : table_.steps(group)) {
    const Instruction& message = program_->instruction(index);
    if (!range) range.emplace(*parts_[message.step->part], message.name.c_str());
    if (tracer_ != nullptr) tracer_->begin_on_host(index);
  }
  transport_->start(group);
  ++in_flight_;
}

void ProgressLoop::check_for_failure() {
  constexpr std::chrono::milliseconds interval{2};
  const Clock::time_point now = Clock::now();
  if (now - last_look_ < interval) return;
  last_look_ = now;
  communicator_.check_for_abort();

  constexpr double suspicious_seconds = 1;
  const double idle_seconds = std::chrono::duration<double>(now - last_progress_).count();
  const bool is_late = communicator_.timeout() > 0 && idle_seconds >= communicator_.timeout();
  if (!is_late && idle_seconds < suspicious_seconds) return;
  std::set<int> peers = barriers_ != nullptr ? barriers_->find_late(*program_, stamp_) : std::set<int>();
  // Any rank can delay a round, and the collective does not say which.
  const bool awaits_all = moves_rounds(transport_kind_) && (in_flight_ > 0 || !transport_->is_ready());
  if (const std::optional mismatched_rank =
          moves_rounds(transport_kind_) ? std::nullopt : find_awaited_ranks(peers)) {
    // That rank may just have gone on to its next call, while this call's messages have yet to finish here.
    // So a mismatch counts only if it lasts.
    if (mismatch_seen_ <= last_progress_) mismatch_seen_ = now;
    if (is_late || now - mismatch_seen_ >= std::chrono::duration<double>(suspicious_seconds))
      fail_for_mismatched_call(mismatched_rank);
  }
  if (is_late && (awaits_all || !peers.empty())) communicator_.fail_for_timeout(peers);
}

std::optional<int> ProgressLoop::find_awaited_ranks(std::set<int>& ranks) {
  std::optional<int> mismatched_rank;
  for (int group = table_.first(program_number_); group < table_.first(program_number_ + 1); ++group) {
    const Instruction& message = program_->instruction(table_.steps(group).front());
    if (message.is_settled(stamp_) || std::ranges::binary_search(waiting_, group)) continue;
    const int peer = message.step->peer;
    ranks.insert(peer);
    if (message.step->kind == Step::Kind::receive &&
        transport_->peek(peer).value_or(program_number_) % table_.programs() != program_number_)
      mismatched_rank = peer;
  }
  return mismatched_rank;
}

}  // namespace hyfft::engine
