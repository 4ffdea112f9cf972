#include "framework/engine/launcher.hpp"

#include <omp.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "base/threads.hpp"

namespace hyfft::engine {

Launcher::Launcher(const Parts& parts) : parts_(parts), part_states_(parts.size()) {
  for (const auto& part : parts) {
    const Part::Scope scope(*part);
    PartState& state = part_states_[part->number()];
    int sharer = 0;
    while (sharer < part->number() && !part->shares_thread_with(*parts[sharer])) ++sharer;
    state.launch_thread = sharer < part->number() ? part_states_[sharer].launch_thread : launch_threads_++;
    state.affinity = &affinity_of(part->device());
    state.fork_join_event = part->make_event(false);
  }
}

void Launcher::run(const Job& job) {
  job_ = &job;
  has_failed_ = false;
  busy_parts_ = static_cast<int>(part_states_.size());
  for (PartState& state : part_states_) {
    state.next = 0;
    state.has_forked = state.has_joined = false;
  }
  const bool wants_team =
      launch_threads_ > 1 && !job.is_graph && job.nccl_rounds == nullptr &&
      std::ranges::none_of(job.queues, [](const auto& streams) { return streams[0]->is_tied_to_thread(); });
  const int busy_threads = launch_threads_ + (job.progress_loop != nullptr ? 1 : 0);
  static const int cores = omp_get_num_procs();
  run_in_team(wants_team ? std::min(busy_threads, cores) : 1,
              [this](int thread, int threads) { work(thread, threads); });
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

// No thread ever blocks, so the call finishes however few threads OpenMP grants. Thread 0 is the caller's,
// and the only one that calls MPI; if there are enough threads, it does nothing else.
void Launcher::work(int thread, int threads) noexcept {
  ProgressLoop* const progress_loop = job_->progress_loop;
  const int first_launch_thread = progress_loop != nullptr ? (thread + threads - 1) % threads : thread;
  const auto state = std::ranges::find(part_states_, first_launch_thread, &PartState::launch_thread);
  if (thread > 0 && state != part_states_.end()) state->affinity->bind_this_thread();
  try {
    for (bool is_busy = true; is_busy && !has_failed_.load(std::memory_order_relaxed);) {
      bool has_moved = false;
      is_busy = false;
      for (int part = 0; part < std::ssize(parts_); ++part) {
        if (part_states_[part].launch_thread % threads != first_launch_thread) continue;
        has_moved |= enqueue_ready_steps(part);
        is_busy |= !part_states_[part].has_joined;
      }
      if (thread == 0 && progress_loop != nullptr &&
          (!progress_loop->is_done() || (job_->waits_on_host && busy_parts_ > 0))) {
        has_moved |= progress_loop->poll();
        is_busy = true;
      }
      if (job_->nccl_rounds != nullptr && !job_->nccl_rounds->is_done()) {
        has_moved |= job_->nccl_rounds->enqueue_ready(job_->stamp, job_->tracer);
        is_busy = true;
      }
      if (is_busy && !has_moved) std::this_thread::yield();
    }
  } catch (...) {  // an exception must not leave a parallel region
    if (!has_failed_.exchange(true)) error_ = std::current_exception();
  }
}

bool Launcher::enqueue_ready_steps(int part) {
  PartState& state = part_states_[part];
  const std::vector<int>& kernels = job_->program.kernels_of(part);
  const auto can_go_on = [&] { return state.next == kernels.size() || can_enqueue(kernels[state.next]); };
  if (state.has_joined || !can_go_on()) return false;

  const Part::Scope scope(*parts_[part]);
  if (!state.has_forked) fork(part);
  while (state.next < kernels.size() && can_go_on()) enqueue(kernels[state.next++]);
  if (state.next == kernels.size()) join(part);
  return true;
}

bool Launcher::can_enqueue(int index) const {
  const Program& program = job_->program;
  const Instruction& instruction = program.instruction(index);
  const auto is_settled = [&](int earlier) { return program.instruction(earlier).is_settled(job_->stamp); };
  if (job_->waits_on_host) return std::ranges::all_of(instruction.step->waits, is_settled);
  return std::ranges::all_of(instruction.barriers.follows, is_settled) &&
         std::ranges::all_of(instruction.step->waits, [&](int earlier) {
           return !program.is_own_step(earlier) || is_settled(earlier);
         });
}

void Launcher::enqueue(int index) {
  Program& program = job_->program;
  Instruction& instruction = program.instruction(index);
  const planner::Step& step = *instruction.step;
  const Part::Range range(*parts_[step.part], instruction.name.c_str());
  Queue& queue = *job_->queues[step.part][step.stream];
  const BarrierKernels& barriers = instruction.barrier_kernels;

  if (job_->is_graph) wait_for_steps(queue, instruction.barriers.follows);
  if (!job_->waits_on_host && !instruction.barriers.is_merged) launch_all(barriers.wait, queue);
  wait_for_steps(queue, step.waits);

  if (job_->tracer != nullptr) job_->tracer->begin_on_queue(index, queue);
  queue.launch(*instruction.kernel, program.operands_of(instruction));
  if (job_->tracer != nullptr) job_->tracer->end_on_queue(index, queue);

  const bool waits_too = !job_->waits_on_host && instruction.barriers.merges_with;
  launch_all(waits_too ? barriers.signal_and_wait : barriers.signal, queue);
  if (instruction.finished) queue.record(*instruction.finished);
  instruction.settle(job_->stamp);
}

// Other ranks' steps and MPI's messages have no events. Many messages of NCCL's share one.
void Launcher::wait_for_steps(Queue& queue, std::span<const int> indices) const {
  const Event* last = nullptr;
  for (const int index : indices) {
    const Instruction& earlier = job_->program.instruction(index);
    if (!earlier.finished || std::exchange(last, earlier.finished.get()) == earlier.finished.get()) continue;
    const planner::Step& step = *earlier.step;
    if (step.is_message() || job_->queues[step.part][step.stream] != &queue) queue.wait(*earlier.finished);
  }
}

void Launcher::fork(int part) {
  PartState& state = part_states_[part];
  const std::vector<Queue*>& queues = job_->queues[part];
  bool is_recorded = false;
  for (const int stream : job_->program.side_streams(part)) {
    if (queues[stream] == queues[0]) continue;
    if (!std::exchange(is_recorded, true)) queues[0]->record(*state.fork_join_event);
    queues[stream]->wait(*state.fork_join_event);
  }
  state.has_forked = true;
}

void Launcher::join(int part) {
  PartState& state = part_states_[part];
  const std::vector<Queue*>& queues = job_->queues[part];
  for (const int stream : job_->program.side_streams(part)) {
    if (queues[stream] == queues[0]) continue;
    queues[stream]->record(*state.fork_join_event);
    queues[0]->wait(*state.fork_join_event);
  }
  state.has_joined = true;
  --busy_parts_;
}

}  // namespace hyfft::engine
