#include "framework/engine/engine.hpp"

#include <omp.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "base/fail.hpp"
#include "base/threads.hpp"
#include "kernels/host/host_part.hpp"

namespace hyfft::engine {
namespace {

void anticipate(const planner::Schedule& schedule, const Parts& parts, const KernelChoice& choice) {
  for (const planner::Step& step : schedule.steps) {
    if (step.axes.none() || step.part >= std::ssize(parts)) continue;
    const Part::Scope scope(*parts[step.part]);
    parts[step.part]->anticipate(schedule.shape(step), choice);
  }
}

}  // namespace

Engine::Engine(Communicator& communicator, const Parts& parts, std::vector<planner::Schedule> schedules,
               const Settings& settings)
    : communicator_(communicator),
      parts_(parts),
      workspace_(parts, settings.borrows_scratch, communicator.size() > 1),
      part_states_(parts.size()),
      keeps_timings_(settings.keeps_timings),
      polls_other_ranks_(settings.has_timeout) {
  if (communicator.size() > 1) progress_loop_.emplace(communicator, parts, settings.transport_kind);
  if (keeps_timings_ || !settings.trace.empty()) tracer_.emplace(communicator, parts, settings.trace);
  for (const planner::Schedule& schedule : schedules) anticipate(schedule, parts, settings.kernels);
  for (planner::Schedule& schedule : schedules)
    workspace_.make_room_for(programs_.emplace_back(std::move(schedule), parts, settings.kernels));
  for (const auto& part : parts) {
    const Part::Scope scope(*part);
    PartState& state = part_states_[part->number()];
    int sharer = 0;
    while (sharer < part->number() && !part->shares_thread_with(*parts[sharer])) ++sharer;
    state.launch_thread = sharer < part->number() ? part_states_[sharer].launch_thread : launch_threads_++;
    state.affinity = &affinity_of(part->device());
    state.queues.resize(settings.streams);
    state.queues[0] = part->make_callers_queue();
    state.fork_join_event = part->make_event(false);
    auto graphs = parts.size() == 1 && !progress_loop_ ? part->make_callers_graphs() : nullptr;
    for (auto& ends : ends_) ends.push_back(part->make_event(false));
    if (graphs) {
      capture_ =
          std::make_unique<GraphCapture>(std::move(graphs), *state.queues[0], *ends_[0][0],
                                         settings.orders_replays, workspace_bytes(0) + scratch_bytes(0) > 0);
    }
    for (const Program& program : programs_) {
      for (const int stream : program.side_streams(part->number())) {
        if (!state.queues[stream]) state.queues[stream] = part->make_queue();
      }
    }
  }
}

Engine::~Engine() {
  try {
    for (const auto& end : own_ends()) end->wait_in_destructor();
  } catch (...) {  // NOLINT(bugprone-empty-catch): a failed or closed GPU runs nothing
  }
  workspace_.free_after_peers_close(programs_, ends_);
}

void Engine::require_no_failure() const {
  if (failure_) fail("this plan cannot be used after its failure ({}); make a new one", failure_->text());
}

void Engine::wait_for_own_ends() const {
  for (const auto& end : own_ends()) end->wait();
}

void Engine::allocate(const IpcGroups& ipc_groups, int parts, int first_part) {
  communicator_.agree([&] {
    workspace_.allocate(communicator_, ipc_groups, parts, first_part, programs_, ends_);
    reserve_queues(parts);
    if (programs_.front().schedule().influence) allocate_cell();
    polls_other_ranks_ = !communicator_.holds_everywhere(!polls_other_ranks_);
    if (progress_loop_) progress_loop_->open(programs_, workspace_.control());
  });
}

void Engine::reserve_queues(int parts_in_group) {
  for (const auto& part : parts_) {
    const Part::Scope scope(*part);
    const auto& queues = part_states_[part->number()].queues;
    // A wait for each part and each side stream, two records, and the launch that brings the cell up to date.
    const std::size_t to_enter_and_leave = parts_in_group + queues.size() + 3;
    for (const Program& program : programs_) {
      for (int stream = 0; stream < std::ssize(queues); ++stream) {
        if (queues[stream])
          queues[stream]->reserve(to_enter_and_leave + program.count_operations(part->number(), stream));
      }
    }
  }
}

void Engine::allocate_cell() {
  DeviceCell& cell = cell_.emplace(parts_);
  for (int part = 0; part < std::ssize(parts_); ++part) {
    for (Program& program : programs_) program.place_cell(part, cell.address(part));
  }
  if (capture_) capture_->use_cell(cell);
}

template <class Condition>
void Engine::idle_until(Condition is_over) {
  for (; !is_over(); std::this_thread::yield()) progress_loop_.value().idle();
}

void Engine::run(int schedule, const Call& call) {
  require_no_failure();
  if (progress_loop_) static_cast<void>(communicator_.handle());  // throws if this thread may not call MPI
  try {
    workspace_.require_scratch();
    is_captured_ = is_capturing(call.streams);
    if (is_captured_) capture_->require_capturable(call.waits);
  } catch (...) {
    refuse();
  }

  try {
    begin_call(schedule, call);
    run_team();
    end_call(call.waits);
  } catch (...) {
    fail_call(true);
  }
}

void Engine::begin_call(int schedule, const Call& call) {
  ++call_;
  last_parity_ = std::exchange(parity_, capture_ ? parity_ : 1 - parity_);
  program_ = &programs_[schedule];
  program_->bind(call);
  active_tracer_ = tracer_ && !is_captured_ ? &*tracer_ : nullptr;
  if (active_tracer_ != nullptr) active_tracer_->begin_call(program_->schedule());
  if (progress_loop_) progress_loop_->begin(*program_, schedule, call_, ends_[last_parity_], active_tracer_);
  if (ControlBlock* control = workspace_.control()) {
    // Only when the other ranks have ended the previous call have they recorded its end events, and enqueued
    // their waits for the events that this call records again.
    control->begin(call_, schedule);
    idle_until([&] { return control->have_all_ended(call_ - 1); });
  }
  if (is_captured_) capture_->begin_call();
}

void Engine::end_call(bool waits) {
  if (is_captured_) capture_->end_call();
  const bool is_host = !parts_.empty() && parts_.front()->device().kind == Device::Kind::host &&
                       (waits || !leaves_host_calls_queued);
  if (ControlBlock* control = workspace_.control()) {
    // In two cases a call counts as ended only when its work is done. Host queues stop when their process
    // does. And under a timeout, a rank that dies with work queued must still count as late.
    if (is_host || polls_other_ranks_) {
      for (const auto& end : own_ends()) idle_until([&] { return end->is_reached(); });
    }
    control->end(call_);
  }
  const bool is_traced = active_tracer_ != nullptr && active_tracer_->writes_file();
  if (waits || is_host || is_traced) wait_for_own_ends();
  if (is_traced) active_tracer_->add_to_file();
}

std::string Engine::timings() const {
  require_no_failure();
  std::string timings;
  communicator_.agree([&] {
    if (!keeps_timings_)
      fail("this plan does not time its calls; make it with Options::timings, or with HYFFT_TIMINGS=on");
    if (call_ == 0)
      fail("timings are those of the last call, and this plan has made none; make a call first");
    if (active_tracer_ == nullptr)
      fail("the last call was captured in a CUDA graph, and so was not timed; make one outside the capture");
    wait_for_own_ends();
    timings = active_tracer_->timings();
  });
  return timings;
}

void Engine::refuse() {
  if (!progress_loop_ || failure_) throw Error(Cause::current().text());
  require_usable_mpi();
  fail_call(false);
}

bool Engine::is_capturing(std::span<const Stream> streams) {
  bool captures = false;
  for (std::size_t part = 0; part < streams.size(); ++part) {
    const Part::Scope scope(*parts_[part]);
    Queue& queue = *part_states_[part].queues[0];
    queue.follow(streams[part]);
    captures = captures || queue.is_capturing();
  }
  if (captures && !capture_) {
    fail(
        "a stream is capturing a CUDA graph, which only a plan on one part can join; end the capture first, "
        "or plan on one rank, with at most one layout on each side and Problem::computing_parts = 1");
  }
  return captures;
}

// If no call was ever captured, the next call writes the cell on its own stream.
void Engine::set_cell(const Ewald& ewald, std::span<const Stream> streams) {
  DeviceCell& cell = cell_.value();
  if (is_capturing(streams)) {
    capture_->capture_cell_write(ewald);
  } else if (cell.set(ewald) && was_captured()) {
    capture_->write_cell_for_replays(!streams.empty());
  }
}

void Engine::run_team() {
  for (PartState& state : part_states_) {
    state.next = 0;
    state.has_entered = state.has_left = false;
  }
  busy_parts_ = static_cast<int>(part_states_.size());
  const bool wants_team =
      launch_threads_ > 1 && std::ranges::none_of(part_states_, [](const PartState& state) {
        return state.queues[0]->is_tied_to_thread();
      });
  const int busy_threads = launch_threads_ + (progress_loop_ ? 1 : 0);
  static const int cores = omp_get_num_procs();
  run_in_team(wants_team ? std::min(busy_threads, cores) : 1,
              [this](int thread, int threads) { work(thread, threads); });
  if (error_) std::rethrow_exception(error_);
}

// No thread ever blocks, so the call finishes however few threads OpenMP grants. Thread 0 is the caller's,
// and the only one that calls MPI; if there are enough threads, it does nothing else.
void Engine::work(int thread, int threads) noexcept {
  const auto parts = static_cast<int>(parts_.size());
  const int first_launch_thread = progress_loop_ ? (thread + threads - 1) % threads : thread;
  const auto state = std::ranges::find(part_states_, first_launch_thread, &PartState::launch_thread);
  if (thread > 0 && state != part_states_.end()) state->affinity->bind_this_thread();
  try {
    for (bool is_busy = true; is_busy && !has_failed_.load(std::memory_order_relaxed);) {
      bool has_moved = false;
      is_busy = false;
      for (int part = 0; part < parts; ++part) {
        if (part_states_[part].launch_thread % threads != first_launch_thread) continue;
        has_moved |= enqueue_ready_steps(part);
        is_busy |= !part_states_[part].has_left;
      }
      if (thread == 0 && progress_loop_ &&
          (!progress_loop_->is_done() || (workspace_.control() != nullptr && busy_parts_ > 0))) {
        has_moved |= progress_loop_->poll();
        is_busy = true;
      }
      if (is_busy && !has_moved) std::this_thread::yield();
    }
  } catch (...) {  // an exception must not leave a parallel region
    if (!has_failed_.exchange(true)) error_ = std::current_exception();
  }
}

bool Engine::can_wait_for(int index) const {
  const Instruction& instruction = program_->instruction(index);
  if (!instruction.is_settled(call_)) return false;
  const bool is_polled = polls_other_ranks_ && instruction.step->part >= std::ssize(parts_);
  return !is_polled || !instruction.finished || instruction.finished->is_reached();
}

bool Engine::enqueue_ready_steps(int part) {
  PartState& state = part_states_[part];
  const std::vector<int>& kernels = program_->kernels_of(part);
  const auto can_go_on = [&] {
    return state.next == kernels.size() ||
           std::ranges::all_of(program_->instruction(kernels[state.next]).step->waits,
                               [&](int index) { return can_wait_for(index); });
  };
  if (state.has_left || !can_go_on()) return false;

  const Part::Scope scope(*parts_[part]);
  if (!state.has_entered) enter(part);
  while (state.next < kernels.size() && can_go_on()) enqueue(kernels[state.next++]);
  if (state.next == kernels.size()) leave(part);
  return true;
}

// A part may write any other's communication buffers, so it starts after the last call has ended on all of
// them. A captured call has been ordered by `GraphCapture::begin_call`.
void Engine::enter(int part) {
  PartState& state = part_states_[part];
  if (!is_captured_) {
    for (const auto& end : ends_[last_parity_]) state.queues[0]->wait(*end);
  }
  if (cell_ && cell_->is_stale(part)) cell_->refresh(*state.queues[0]);
  if (!program_->side_streams(part).empty()) state.queues[0]->record(*state.fork_join_event);
  for (const int stream : program_->side_streams(part)) state.queues[stream]->wait(*state.fork_join_event);
  state.has_entered = true;
}

void Engine::enqueue(int index) {
  Instruction& instruction = program_->instruction(index);
  const planner::Step& step = *instruction.step;
  const Part::Range range(*parts_[step.part], instruction.name.c_str());
  Queue& queue = *part_states_[step.part].queues[step.stream];
  for (const int wait : step.waits) {
    if (const auto& event = program_->instruction(wait).finished) queue.wait(*event);
  }
  if (active_tracer_ != nullptr) active_tracer_->begin_kernel(index, queue);
  queue.launch(*instruction.kernel, program_->operands_of(instruction));
  if (active_tracer_ != nullptr) active_tracer_->end_kernel(index, queue);
  if (instruction.finished) queue.record(*instruction.finished);
  instruction.settle(call_);
}

void Engine::leave(int part) {
  PartState& state = part_states_[part];
  for (const int stream : program_->side_streams(part)) {
    state.queues[stream]->record(*state.fork_join_event);
    state.queues[0]->wait(*state.fork_join_event);
  }
  if (!is_captured_) state.queues[0]->record(*ends_[parity_][part]);
  state.has_left = true;
  --busy_parts_;
}

void Engine::fail_call(bool has_begun) {
  failure_ = progress_loop_ ? communicator_.abandon() : Cause::current();
  if (progress_loop_) progress_loop_->give_up(workspace_.memory());
  for (const auto& part : parts_) {
    const PartState& state = part_states_[part->number()];
    if (is_captured_) continue;
    try {  // nothing may touch the caller's arrays after the call has thrown
      const Part::Scope scope(*part);
      if (has_begun) {
        for (const auto& queue : state.queues) {
          if (queue) queue->cancel();
        }
      } else {  // the last call's stream may be gone
        ends_[parity_][part->number()]->wait();
      }
    } catch (...) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report
    }
  }
  try {
    throw;
  } catch (const PeerError&) {  // rethrown unchanged, since `agree` recognises its own errors by type
    throw;
  } catch (...) {
    throw PeerError(failure_->text());
  }
}

}  // namespace hyfft::engine
