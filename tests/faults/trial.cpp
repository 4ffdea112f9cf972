#include "tests/faults/trial.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <regex>
#include <span>

#include "comm/bootstrap/deferred_free.hpp"

namespace hyfft::faults {
namespace {

constexpr double timeout_seconds = 1000;  // only the hastened clock gets there
constexpr unsigned watchdog_seconds = 40;

/// How much of a resource one failure may leak on a rank with that many parts, because MPI may still be using
/// it.
std::int64_t most_leaked(Resource resource, std::int64_t parts) {
  constexpr std::int64_t rounds = 4;  // under way at once
  switch (resource) {
    // The communication buffers' owners, and each round's lists.
    case Resource::heap: return 2 * parts + 13 * rounds;
    case Resource::memory: return 2 * parts;  // communication buffers, on the device and pinned
    case Resource::files: return parts;
    case Resource::communicators: return 3;       // the context's, the plan's and the rounds'
    case Resource::datatypes: return 4 * rounds;  // to and from two other ranks
    default: return 0;
  }
}

std::array<char, 256> title{};  // of the current trial
bool is_victim = false;

template <class... Arguments>
void begin_trial(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  *fmt::format_to_n(title.data(), title.size() - 1, format, std::forward<Arguments>(arguments)...).out = 0;
  is_victim = false;
  alarm(watchdog_seconds);
}

// NOLINTBEGIN(bugprone-signal-handler): it is the process's last word
void give_up(int signal) {
  std::fprintf(stderr, "FAILED %s: %s\n", title.data(), signal == SIGALRM ? "it hangs" : strsignal(signal));
  if (is_victim) print_struck_stack();
  print_own_stack();
  sleep(2);  // so that the other ranks can have their say
  _exit(1);
}
// NOLINTEND(bugprone-signal-handler)

bool says(const std::string& text, const std::string& words) { return text.find(words) != std::string::npos; }

bool names_as_late(const std::string& error, int rank) {
  return std::regex_search(error, std::regex(fmt::format("s for rank (\\d+, )*{}\\b", rank)));
}

}  // namespace

Trials::Trials(const Communicator& world, std::vector<Device> devices)
    : world_(world), devices_(std::move(devices)) {
  for (const int signal : {SIGALRM, SIGSEGV, SIGBUS, SIGABRT}) std::signal(signal, give_up);
  IpcHandle ipc_handle;
  if (world.rank() == 0) pages_.emplace(sizeof *haste_start_, ipc_handle);
  ipc_handle = world.gather_values(ipc_handle).front();
  const SharedPages& pages =
      world.rank() == 0 ? pages_.value() : pages_.emplace(SharedPages::open(ipc_handle));
  haste_start_ = reinterpret_cast<std::atomic<std::int64_t>*>(pages.data());
  hasten_clock(haste_start_);
  renew_context();
}

Trials::~Trials() { hasten_clock(nullptr); }

// A fault in MPI may leave a collective unfinished on the communicator that the context was made from, too.
void Trials::renew_context() {
  setting_.reset();
  MPI_Comm fresh = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &fresh);
  setting_.emplace(fresh, devices_,
                   Options{.timeout = timeout_seconds, .log = Log::off, .kernels = Kernels::cufft});
}

std::string Trials::watch(const ScenarioStep& step, std::vector<Call>* calls, const Fault* fault) {
  try {
    if (calls == nullptr && fault == nullptr) {
      step.run();
    } else {
      const Watch watch = calls != nullptr ? Watch(*calls) : Watch(fault->call, fault->lasts);
      step.run();
    }
    return "";
  } catch (const Error& error) {
    return error.what();
  } catch (const std::exception& error) {
    return fmt::format("not a hyfft::Error: {}", error.what());
  }
}

// The first run does what is done only once in a process or a context. The second starts each step as
// `strike` does.
std::vector<Fault> Trials::list_faults(const Scenario& scenario) {
  begin_trial("on rank {}, {} with no fault", world_.rank(), scenario.name);
  finish(*scenario.begin(setting_.value()), 0);
  sweep();
  const std::unique_ptr<CallSequence> call_sequence = scenario.begin(setting_.value());
  const std::vector<ScenarioStep> steps = call_sequence->steps();
  std::vector<Fault> mine;
  for (int step = 0; step < std::ssize(steps); ++step) {
    std::vector<Call> calls;
    world_.agree_on_errors();
    if (const std::string error = watch(steps[step], &calls, nullptr); !error.empty()) throw Error(error);
    for (Call& call : calls) {
      call.is_by_chance |= scenario.follows_clock;
      if (call.kind != scenario.only.value_or(call.kind)) continue;
      mine.push_back({call, world_.rank(), step, steps[step].runs_plan});
      if (call.kind == Kind::mpi) mine.push_back({call, world_.rank(), step, steps[step].runs_plan, true});
    }
  }
  std::vector<Fault> all;
  for (const std::vector<Fault>& theirs : world_.gather_lists(mine))
    all.insert(all.end(), theirs.begin(), theirs.end());
  return all;
}

Outcome Trials::run(const Scenario& scenario, const Fault& fault) {
  const Inventory before = take_inventory();
  const Outcome outcome = strike(scenario, fault);
  const bool is_out_of_step = outcome == Outcome::reported && fault.call.kind == Kind::mpi;
  const bool is_spent = outcome == Outcome::reported && fault.runs_plan;
  if (is_out_of_step) renew_context();
  if (is_out_of_step || is_spent || outcome == Outcome::absorbed)
    finish(*scenario.begin(setting_.value()), 0);
  Inventory most = before;
  const auto allow_leak = [&](std::span<const Resource> resources) {
    for (const Resource resource : resources) {
      const auto i = static_cast<std::size_t>(resource);
      most[i] = before[i] + most_leaked(resource, std::ssize(devices_));
    }
  };
  if (is_out_of_step || is_spent) allow_leak(scenario.may_leak);
  if (is_out_of_step) allow_leak(std::array{Resource::heap, Resource::communicators});
  if (is_out_of_step && (fault.lasts || !fault.runs_plan))
    allow_leak(std::array{Resource::memory, Resource::files});
  expect_no_more_than(most);
  return outcome;
}

// Unless the plan is now unusable or MPI has failed, the step is tried again and the scenario goes on.
Outcome Trials::strike(const Scenario& scenario, const Fault& fault) {
  const std::unique_ptr<CallSequence> call_sequence = scenario.begin(setting_.value());
  const std::vector<ScenarioStep> steps = call_sequence->steps();
  const ScenarioStep& step = steps[fault.step];
  begin_trial("on rank {}, {}: {} number {} failed{} in {} (step {}) on rank {}", world_.rank(),
              scenario.name, fault.call.function.data(), fault.call.ordinal, fault.lasts ? " for good" : "",
              step.name, fault.step, fault.rank);
  for (const ScenarioStep& earlier : std::span(steps).first(fault.step)) earlier.run();
  world_.agree_on_errors();  // or the abort message could end another rank's earlier call

  is_victim = fault.rank == world_.rank();
  const std::string error = watch(step, nullptr, is_victim ? &fault : nullptr);
  const bool is_in_mpi = fault.call.kind == Kind::mpi;
  if (is_victim && is_in_mpi && !error.empty()) *haste_start_ = real_time().time_since_epoch().count();
  const std::vector<std::string> errors = world_.gather(error);
  if (std::ranges::all_of(errors, &std::string::empty)) {
    finish(*call_sequence, fault.step + 1);
    return world_.holds_everywhere(!is_victim || has_struck()) ? Outcome::absorbed : Outcome::missed;
  }

  judge(step, fault, errors);
  if (step.runs_plan) {
    const std::string refusal = watch(step, nullptr, nullptr);
    if (error.empty() ? refusal.empty() : !says(refusal, "cannot be used after its failure"))
      complain(fmt::format("the next call was not refused, but gave '{}'", refusal));
  } else if (!is_in_mpi) {
    finish(*call_sequence, fault.step);
  }
  world_.agree_on_errors();
  if (is_victim) *haste_start_ = 0;
  world_.agree_on_errors();
  return Outcome::reported;
}

void Trials::judge(const ScenarioStep& step, const Fault& fault, const std::vector<std::string>& errors) {
  const std::string& mine = errors[world_.rank()];
  const std::string& victims = errors[fault.rank];
  const bool is_in_mpi = fault.call.kind == Kind::mpi;
  // Until a context has a communicator, its ranks cannot ask who is late.
  const bool may_name_none = std::string_view(step.name) == "Context" && says(mine, "s for the other ranks");
  bool is_right = false;
  if (is_victim) {
    is_right = is_in_mpi ? says(mine, "MPI failed") : mine.starts_with(fmt::format("rank {}", fault.rank));
  } else if (mine.empty()) {
    is_right = step.runs_plan || is_in_mpi;
  } else if (is_in_mpi && says(mine, "raise HYFFT_TIMEOUT")) {
    // Under the hastened clock no rank answers in time, so a plan's call names the ranks that it waits for.
    is_right =
        names_as_late(mine, fault.rank) || may_name_none || (step.runs_plan && says(mine, "s for rank"));
  } else {
    // A rank that gets no abort message may find that the memory that it was to open is gone.
    is_right = mine == victims || (fault.lasts && says(mine, "memory cannot be shared"));
  }
  if (!is_right) complain(fmt::format("the error is '{}', and on the rank at fault '{}'", mine, victims));
}

void Trials::finish(CallSequence& call_sequence, std::size_t first_step) {
  const std::vector<ScenarioStep> steps = call_sequence.steps();
  for (const ScenarioStep& step : std::span(steps).subspan(first_step)) {
    const std::string error = watch(step, nullptr, nullptr);
    if (!error.empty()) complain(fmt::format("afterwards, {} gave '{}'", step.name, error));
    if (!error.empty() && !step.runs_plan) return;
  }
  if (!call_sequence.is_right()) complain("afterwards, the result was wrong");
}

// hyfft does this whenever it makes a plan.
void Trials::sweep() {
  world_.agree_on_errors();
  poll_deferred_frees();
}

void Trials::expect_no_more_than(const Inventory& most) {
  Inventory held{};
  for (int round = 0; round < 50; ++round) {
    sweep();
    held = take_inventory();
    if (world_.holds_everywhere(std::ranges::equal(held, most, std::less_equal()))) return;
  }
  for (std::size_t i = 0; i < held.size(); ++i) {
    if (held[i] > most[i]) complain(fmt::format("{} {} leaked", held[i] - most[i], resource_names[i]));
  }
}

void Trials::complain(const std::string& text) {
  constexpr int most_printed = 30;
  if (++complaints_ > most_printed) return;
  fmt::print(stderr, "FAILED {}: {}\n", title.data(), text);
  if (is_victim) print_struck_stack();
}

}  // namespace hyfft::faults
