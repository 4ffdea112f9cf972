#include "framework/engine/engine.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "base/fail.hpp"
#include "base/poll.hpp"
#include "framework/model/simulation.hpp"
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

std::deque<Program> make_programs(std::vector<planner::Schedule> schedules, const Parts& parts,
                                  const KernelChoice& choice) {
  for (const planner::Schedule& schedule : schedules) anticipate(schedule, parts, choice);
  std::deque<Program> programs;
  for (planner::Schedule& schedule : schedules) programs.emplace_back(std::move(schedule), parts, choice);
  return programs;
}

}  // namespace

Engine::Engine(Communicator& communicator, const Parts& parts, std::vector<planner::Schedule> schedules,
               const Settings& settings)
    : communicator_(communicator),
      parts_(parts),
      settings_(settings),
      workspace_(parts, settings.borrows_scratch, communicator.size() > 1),
      programs_(make_programs(std::move(schedules), parts, settings.kernels)),
      graphs_(programs_.size()),
      launcher_(parts),
      queues_(parts, programs_, settings.streams, settings.helpers) {
  if (settings.keeps_timings || !settings.trace.empty()) tracer_.emplace(communicator, parts, settings.trace);
  if (!parts.empty()) order_.emplace(parts);
  for (const Program& program : programs_) workspace_.make_room_for(program);
}

Engine::~Engine() {
  wait_without_throwing();
  workspace_.free_after_peers_close();
}

void Engine::wait_without_throwing() const noexcept {
  try {
    if (order_) order_->end().wait_in_destructor();
  } catch (...) {  // NOLINT(bugprone-empty-catch): a failed or closed GPU runs nothing
  }
}

void Engine::allocate(const IpcGroups& ipc_groups, int parts, int first_part) {
  communicator_.agree([&] {
    workspace_.allocate(communicator_, ipc_groups, parts, first_part, programs_);
    if (communicator_.size() > 1) connect_ranks();
    queues_.reserve(programs_, parts);
    if (!has_mpi_messages_ && !parts_.empty()) prepare_graphs();
    if (const auto& influence = programs_.front().schedule().influence) allocate_cell(influence->interaction);
  });
}

void Engine::connect_ranks() {
  const bool has_messages = !communicator_.holds_everywhere(
      std::ranges::all_of(programs_, [](const Program& program) { return program.messages().empty(); }));
  if (has_messages && settings_.transport_kind == Exchange::nccl) {
    nccl_rounds_
        .emplace(communicator_, parts_, programs_, order_ ? &order_->end() : nullptr, settings_.timeout)
        .connect(workspace_);
    return;
  }
  has_mpi_messages_ = has_messages;
  const HostWaits host_waits =
      choose_host_waits(communicator_, has_messages, settings_.is_time_sliced || !settings_.may_spin);
  const bool has_entry =
      needs_entry_barrier(communicator_, programs_.front(), static_cast<int>(parts_.size()), host_waits);
  if (workspace_.control() != nullptr)
    barriers_.emplace(parts_, workspace_, programs_, host_waits, has_entry, settings_.timeout);
  progress_loop_.emplace(communicator_, parts_, programs_,
                         has_messages ? settings_.transport_kind : Exchange::p2p, settings_.uses_tcp);
}

void Engine::prepare_graphs() {
  const Part::Scope scope(*parts_.front());
  const bool waits_for_ranks = barriers_ || nccl_rounds_;
  std::unique_ptr<CallersGraphs> callers_graphs = parts_.front()->make_callers_graphs(waits_for_ranks);
  if (!callers_graphs) return;
  const bool calls_need_order =
      parts_.size() > 1 || waits_for_ranks || workspace_bytes(0) + scratch_bytes(0) > 0;
  capture_.emplace(std::move(callers_graphs), order_.value(), settings_.orders_replays, calls_need_order);
  for (std::size_t i = 0; i < programs_.size(); ++i) {
    if (!tracer_ && !nccl_rounds_ && model::is_worth_a_graph(programs_[i].schedule()))
      graphs_[i].emplace(programs_[i]);
  }
}

void Engine::allocate_cell(Interaction interaction) {
  DeviceCell& cell = cell_.emplace(parts_, interaction);
  for (int part = 0; part < std::ssize(parts_); ++part) {
    for (Program& program : programs_) program.place_cell(part, cell.address(part));
  }
  if (capture_) capture_->use_cell(cell, parts_);
}

void Engine::run(int schedule, const Call& call) {
  require_no_failure();
  if (communicator_.size() > 1)
    static_cast<void>(communicator_.handle());  // throws if this thread may not call MPI
  try {
    workspace_.require_scratch();
    is_captured_ = is_capturing(call.streams);
    if (is_captured_) capture_.value().require_capturable(*queues_.given().front(), call.waits);
    if (is_captured_ && barriers_ && !settings_.may_spin) {
      fail(
          "a stream is capturing a CUDA graph, in which ranks that share a GPU under MPS would wait for each "
          "other on it; a cooperative launch by any client of MPS could then deadlock them. If there is "
          "none, set HYFFT_MPS_BARRIERS to on");
    }
    if (barriers_) workspace_.control()->require_all_running();
    if (nccl_rounds_) nccl_rounds_->require_no_failure();
  } catch (...) {
    refuse();
  }

  try {
    begin_call(schedule, call);
    if (is_captured_) {
      capture_steps();
    } else if (Kernel* graph = find_graph()) {
      launch_graph(*graph);
    } else {
      launch_steps();
    }
    end_call(call.waits);
  } catch (...) {
    fail_call(true);
  }
}

void Engine::begin_call(int schedule, const Call& call) {
  schedule_ = schedule;
  stamp_ = barrier::stamp_of(barrier::call_of(stamp_) + 1, schedule);
  waits_on_host_ =
      barriers_ && barriers_->waits_on_host(settings_.may_spin && (is_captured_ || was_captured()));
  Program& program = programs_[schedule];
  program.bind(call);
  active_tracer_ = tracer_ && !is_captured_ ? &*tracer_ : nullptr;
  if (active_tracer_ != nullptr) active_tracer_->begin_call(program.schedule());
  if (progress_loop_) {
    progress_loop_->begin(program, schedule, stamp_, order_ ? &order_->end() : nullptr,
                          waits_on_host_ ? &barriers_.value() : nullptr, active_tracer_);
  }
}

void Engine::launch_steps() {
  const QueueSet& queues = queues_.plain();
  for (Queue* queue : queues.first) order_.value().follow_last_call(*queue);
  if (cell_) cell_->refresh(queues.first);
  enqueue(queues, false);
  if (order_) order_->end_call(queues.first);
}

// The graph runs on the first part's stream, so the other parts' streams join that before it and fork after
// it.
void Engine::launch_graph(Kernel& graph) {
  const CallOrder& order = order_.value();
  const std::span<Queue* const> queues = queues_.plain().first;
  if (cell_ && cell_->is_stale()) {
    for (Queue* queue : queues.subspan(1)) order.follow_last_call(*queue);
  }
  Queue& first = *queues.front();
  order.follow_last_call(first);
  if (cell_) cell_->refresh(queues);
  order.join(queues);
  const Part::Scope scope(first.owner());
  first.launch(graph, {});
  order.end_call_and_fork(queues);
}

void Engine::capture_steps() {
  const QueueSet queues = queues_.for_capture();
  capture_.value().begin_call(queues_.given(), queues.first);
  enqueue(queues, true);
  capture_.value().end_call(queues.first);
}

Kernel* Engine::find_graph() {
  std::optional<GraphCache>& graphs = graphs_[schedule_];
  if (!graphs || waits_on_host_) return nullptr;
  return graphs->find(programs_[schedule_], [this] { return build_graph(); });
}

// Plain launches do the same work, so a graph that cannot be had is no failure. cuFFT's steps cannot be
// nodes.
std::unique_ptr<Kernel> Engine::build_graph() {
  Program& program = programs_[schedule_];
  std::unique_ptr<Kernel> graph;
  try {
    const Part::Scope scope(*parts_.front());
    const std::unique_ptr<GraphBuilder> builder = parts_.front()->make_graph_builder();
    const QueueSet queues = queues_.for_graph(*builder);
    enqueue(queues, true);
    graph = builder->finish();
  } catch (const Error&) {
    graph = nullptr;
  }
  program.unsettle();
  return graph;
}

void Engine::enqueue(const QueueSet& queues, bool is_graph) {
  enter(queues.first, is_graph);
  if (nccl_rounds_) nccl_rounds_->begin_call(schedule_, queues.first, is_graph);
  launcher_.run({.program = programs_[schedule_],
                 .queues = queues.table,
                 .stamp = stamp_,
                 .waits_on_host = waits_on_host_,
                 .is_graph = is_graph,
                 .progress_loop = has_mpi_messages_ || waits_on_host_ ? &progress_loop_.value() : nullptr,
                 .nccl_rounds = nccl_rounds_ ? &*nccl_rounds_ : nullptr,
                 .tracer = active_tracer_});
  if (nccl_rounds_) nccl_rounds_->end_call(queues.first);
}

// As within a schedule, each wait comes after the signals of all of this rank's parts.
void Engine::enter(std::span<Queue* const> queues, bool is_graph) {
  if (!barriers_ || !barriers_->has_entry()) return;
  const auto launch_on_all = [&](BarrierLaunches BarrierKernels::* launches) {
    for (Queue* queue : queues) {
      const Part::Scope scope(queue->owner());
      launch_all(barriers_.value().entry(schedule_, queue->owner().number()).*launches, *queue);
    }
  };
  if (waits_on_host_) {
    launch_on_all(&BarrierKernels::signal);
    idle_until([&] { return barriers_.value().have_others_begun(stamp_); });
  } else if (queues.size() == 1) {
    launch_on_all(&BarrierKernels::signal_and_wait);
  } else {
    launch_on_all(&BarrierKernels::signal);
    if (is_graph) {
      order_.value().join(queues);
      order_.value().fork(queues);
    }
    launch_on_all(&BarrierKernels::wait);
  }
}

void Engine::end_call(bool waits) {
  const bool is_host = !parts_.empty() && parts_.front()->device().kind == Device::Kind::host;
  const bool is_traced = active_tracer_ != nullptr && active_tracer_->writes_file();
  if (waits || is_traced || (is_host && !leaves_host_calls_queued)) await_last_call();
  if (is_traced) active_tracer_->add_to_file();
}

// A barrier, or NCCL, may be waiting for a rank that has failed outside this plan's calls, which only MPI can
// tell.
void Engine::await_last_call() {
  if (!order_) return;
  if (!barriers_) {
    nccl_rounds_ ? await_nccl(*nccl_rounds_, order_->end()) : order_->end().wait();
    return;
  }
  try {
    idle_until([&] { return order_.value().end().is_reached(); });
  } catch (...) {
    // Stopping ends this rank's own barriers too, so the calls before the failure get time to end.
    poll_for(std::chrono::seconds(1),
             [&] { return !parts_.front()->advance() && order_.value().end().is_reached(); });
    workspace_.control()->stop(barrier::Stop::error, Cause::current().blaming(communicator_.rank()));
    throw;
  }
  workspace_.control()->require_no_barrier_failed();
}

void Engine::await_nccl(const NcclRounds& rounds, const Event& end) const {
  poll_for(std::chrono::milliseconds(100),
           [&] { return end.is_reached(); });  // a usual wait asks MPI nothing
  for (; !end.is_reached(); std::this_thread::yield()) {
    communicator_.check_for_abort();
    rounds.require_no_failure();
  }
  rounds.require_no_failure();
}

template <class Condition>
void Engine::idle_until(Condition is_over) {
  for (; !is_over(); std::this_thread::yield()) progress_loop_.value().idle();
}

void Engine::synchronize() {
  require_no_failure();
  if (barriers_ || nccl_rounds_) static_cast<void>(communicator_.handle());
  try {
    await_last_call();
  } catch (...) {
    fail_call(false);
  }
}

std::string Engine::timings() {
  synchronize();
  std::string timings;
  communicator_.agree([&] {
    if (!settings_.keeps_timings)
      fail("this plan does not time its calls; make it with Options::timings, or with HYFFT_TIMINGS=on");
    if (stamp_ == 0)
      fail("timings are those of the last call, and this plan has made none; make a call first");
    if (active_tracer_ == nullptr)
      fail("the last call was captured in a CUDA graph, and so was not timed; make one outside the capture");
    timings = active_tracer_->timings();
  });
  return timings;
}

bool Engine::is_capturing(std::span<const Stream> streams) {
  if (streams.empty()) return false;
  queues_.follow(streams);
  const bool captures = std::ranges::any_of(queues_.given(), [](const Queue* queue) {
    const Part::Scope scope(queue->owner());
    return queue->is_capturing();
  });
  if (captures && !capture_) {
    fail(
        "a stream is capturing a CUDA graph, which a plan that sends messages by MPI cannot join; end "
        "the capture first, plan within one node, or set HYFFT_EXCHANGE to nccl");
  }
  if (captures) capture_.value().require_one_capture(queues_.given());
  return captures;
}

// If no call was ever captured, the next call writes the cell on its own streams.
void Engine::set_cell(const Ewald& ewald, std::span<const Stream> streams) {
  DeviceCell& cell = cell_.value();
  if (is_capturing(streams)) {
    const QueueSet queues = queues_.for_capture();
    capture_.value().begin_call(queues_.given(), queues.first);
    cell.capture_write(queues.first, ewald);
    capture_.value().end_call(queues.first);
  } else if (cell.set(ewald) && was_captured()) {
    capture_.value().write_cell_for_replays(streams.empty() ? std::span<Queue* const>() : queues_.given());
  }
}

void Engine::require_no_failure() const {
  if (failure_) fail("this plan cannot be used after its failure ({}); make a new one", failure_->text());
}

void Engine::refuse() {
  if (communicator_.size() == 1 || failure_) throw Error(Cause::current().text());
  require_usable_mpi();
  if (nccl_rounds_) nccl_rounds_->refuse();
  fail_call(false);
}

// Nothing may touch the caller's arrays after the call has thrown. The calls before it are sound, and the
// other ranks still need their flags, so this rank stops only after them.
void Engine::fail_call(bool has_begun) {
  const Cause& cause =
      failure_.emplace(communicator_.size() > 1 ? communicator_.abandon() : Cause::current());
  if (progress_loop_) progress_loop_->give_up(workspace_.memory());
  if (nccl_rounds_) nccl_rounds_->give_up();
  wait_without_throwing();
  if (barriers_) workspace_.control()->stop(barrier::Stop::error, cause);
  if (has_begun && !is_captured_) queues_.cancel();
  try {
    throw;
  } catch (const PeerError&) {  // rethrown unchanged, since `agree` recognises its own errors by type
    throw;
  } catch (...) {
    throw PeerError(cause.text());
  }
}

}  // namespace hyfft::engine
