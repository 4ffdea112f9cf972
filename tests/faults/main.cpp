// Makes the calls of each scenario fail, one at a time and on one rank of several.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <string_view>

#include "kernels/device/devices.hpp"
#include "kernels/host/host_part.hpp"
#include "tests/faults/ledger.hpp"
#include "tests/faults/trial.hpp"

namespace hyfft::faults {
namespace {

constexpr const char* usage = R"(Start it on several ranks of one node.
  --device=host|gpu
  --every       every call on every rank, not one from each place in the code
  --only=NAME   one scenario
  --kind=NAME   one kind of call, as the table of faults names it
  --seconds=S   leave out what does not fit in that time
)";

struct Flags {
  bool uses_gpu = false;
  bool takes_every = false;
  std::string only;
  std::string kind;
  double seconds = 1e9;
};

std::optional<Flags> read_flags(std::span<char*> arguments) {
  Flags flags;
  for (const std::string_view flag : arguments) {
    const std::string value(flag.substr(flag.find('=') + 1));
    if (flag == "--device=gpu" || flag == "--device=host") {
      flags.uses_gpu = value == "gpu";
    } else if (flag == "--every") {
      flags.takes_every = true;
    } else if (flag.starts_with("--only=")) {
      flags.only = value;
    } else if (flag.starts_with("--kind=")) {
      flags.kind = value;
    } else if (flag.starts_with("--seconds=")) {
      flags.seconds = std::stod(value);
    } else {
      return std::nullopt;
    }
  }
  return flags;
}

/// Puts the faults in the order in which they are worth trying, should time run out.
class FaultQueue {
 public:
  explicit FaultQueue(bool takes_every) : takes_every_(takes_every) {}

  /// Every call site gets one fault before any gets a second, and the functions alternate. `operator new` has
  /// many call sites, and those in planning are mostly the same in all scenarios, so one that an earlier
  /// scenario has tried counts as a second.
  std::vector<Fault> arrange(std::vector<Fault> faults) {
    std::ranges::shuffle(faults, std::mt19937(1));
    std::set<std::tuple<std::uint64_t, bool, bool>> call_sites;
    std::map<std::string, int> chosen_of_group;
    std::multimap<std::pair<int, int>, Fault> ranked;
    for (const Fault& fault : faults) {
      const bool is_first = call_sites.emplace(fault.call.call_site, fault.runs_plan, fault.lasts).second;
      const bool is_tried =
          fault.call.kind == Kind::allocation && !fault.runs_plan && tried_.contains(fault.call.call_site);
      if (!is_first || is_tried) {
        if (takes_every_) ranked.emplace(std::pair(1, 0), fault);
        continue;
      }
      ranked.emplace(
          std::pair(0, chosen_of_group[group_of(fault)]++ / (fault.call.kind == Kind::allocation ? 8 : 1)),
          fault);
    }
    faults.clear();
    for (const auto& [rank, fault] : ranked) faults.push_back(fault);
    return faults;
  }

  /// Moves a fault of each kind to the front, if possible one whose call is sure to come. Returns their
  /// number.
  static std::size_t put_each_kind_first(std::vector<Fault>& faults) {
    std::set<Kind> kinds;
    auto end = faults.begin();
    for (const bool is_by_chance : {false, true}) {
      for (auto fault = end; fault != faults.end(); ++fault) {
        if (fault->call.is_by_chance == is_by_chance && kinds.insert(fault->call.kind).second)
          std::rotate(end++, fault, fault + 1);
      }
    }
    return kinds.size();
  }

  void note(const Fault& fault) { tried_.insert(fault.call.call_site); }

 private:
  static std::string group_of(const Fault& fault) {
    return fmt::format("{} {}", fault.call.function.data(), fault.runs_plan);
  }

  bool takes_every_;
  std::set<std::uint64_t> tried_;
};

/// Returns whether the fault missed its call. If no fault has struck that call site yet, its first call is
/// tried a few more times.
bool try_fault(Trials& trials, Ledger& ledger, const Scenario& scenario, Fault fault) {
  constexpr int most_retries = 3;
  const Outcome outcome = trials.run(scenario, fault);
  ledger.record(fault, outcome);
  if (fault.call.kind != Kind::allocation) fault.call.ordinal = 0;
  for (int retry = 0; retry < most_retries && !ledger.has_struck_call_site(fault); ++retry)
    ledger.record(fault, trials.run(scenario, fault));
  return outcome == Outcome::missed;
}

/// Prints the call sites that were never struck. Only those that depend on timing may be missed.
bool has_reached_all(const Ledger& ledger, int rank) {
  bool has_reached = ledger.has_struck_most_call_sites();
  if (!has_reached && rank == 0)
    fmt::print(
        "FAILED: in one kind of call, no more than half of the call sites that were tried were struck\n");
  for (const Fault& fault : ledger.evasive_faults()) {
    has_reached = has_reached && fault.call.is_by_chance;
    if (fault.rank == rank)
      print_listed_stack(fault.call.is_by_chance ? "not struck" : "FAILED to strike", fault.call);
  }
  return has_reached;
}

int run(const Flags& flags) {
  const Communicator world(MPI_COMM_WORLD);
  const auto gpus = static_cast<int>(flags.uses_gpu ? find_gpus().visible.size() : 0);
  if (flags.uses_gpu && gpus == 0) {
    fmt::print("skipped: there is no GPU\n");
    return 0;
  }
  shuffle_host_queues(1);
  uses_thread_per_part = true;
  const Device device = flags.uses_gpu ? Device::cuda(world.rank() % gpus) : Device::host();
  Trials trials(world, std::vector(world.rank() == 0 ? 2 : 1, device));

  std::vector<Scenario> scenarios = list_scenarios(flags.uses_gpu);
  std::erase_if(scenarios,
                [&](const Scenario& one) { return !flags.only.empty() && flags.only != one.name; });
  FaultQueue fault_queue(flags.takes_every);
  Ledger ledger;
  const double end = MPI_Wtime() + flags.seconds;
  for (auto left = static_cast<double>(scenarios.size()); const Scenario& scenario : scenarios) {
    const double start = MPI_Wtime();
    const double deadline = start + (end - start) / left--;
    std::vector<Fault> all = trials.list_faults(scenario);
    std::erase_if(all, [&](const Fault& fault) {
      return !flags.kind.empty() && flags.kind != name_of(fault.call.kind);
    });
    for (const Fault& fault : all) ledger.list(fault);
    std::vector<Fault> faults = fault_queue.arrange(all);
    const std::size_t fewest = FaultQueue::put_each_kind_first(faults);  // however slow the machine is
    std::size_t done = 0;
    int missed = 0;
    for (; done < faults.size() && (done < fewest || world.holds_everywhere(MPI_Wtime() < deadline));
         ++done) {
      missed += try_fault(trials, ledger, scenario, faults[done]) ? 1 : 0;
      fault_queue.note(faults[done]);
    }
    if (world.rank() != 0) continue;
    fmt::print("{}: {} faults are possible, {} were chosen, {} tried and {} missed, in {:.1f} s\n",
               scenario.name, all.size(), faults.size(), done, missed, MPI_Wtime() - start);
    std::fflush(stdout);
  }
  if (world.rank() == 0) ledger.print();
  return has_reached_all(ledger, world.rank()) && trials.complaints() == 0 ? 0 : 1;
}

}  // namespace
}  // namespace hyfft::faults

int main(int argc, char** argv) {
  int level = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::optional flags = hyfft::faults::read_flags({argv + 1, argv + argc});
  if (!flags || ranks == 1) std::fputs(hyfft::faults::usage, stderr);
  const int status = flags && ranks > 1 ? hyfft::faults::run(*flags) : 2;
  MPI_Finalize();
  return status;
}
