// Runs a scenario with one fault on one rank, and judges what hyfft does about it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "comm/bootstrap/communicator.hpp"
#include "kernels/device/shared_pages.hpp"
#include "tests/faults/scenarios.hpp"

namespace hyfft::faults {

struct Fault {
  Call call;
  int rank;
  int step;
  bool runs_plan;
  bool lasts = false;  ///< MPI stays broken, so that only the timeout can tell the other ranks
};

enum class Outcome {
  missed,    ///< the call was not made this time
  absorbed,  ///< hyfft did without it
  reported,
};

/// All of it is collective over MPI_COMM_WORLD. It prints what is wrong, and ends the job on a hang or a
/// crash.
class Trials {
 public:
  Trials(const Communicator& world, std::vector<Device> devices);
  Trials(const Trials&) = delete;
  Trials& operator=(const Trials&) = delete;
  ~Trials();

  /// Lists the possible faults of all ranks, from a run without any.
  std::vector<Fault> list_faults(const Scenario& scenario);
  Outcome run(const Scenario& scenario, const Fault& fault);

  /// On this rank.
  [[nodiscard]] int complaints() const { return complaints_; }

 private:
  /// Returns this rank's error, if it has one.
  static std::string watch(const ScenarioStep& step, std::vector<Call>* calls, const Fault* fault);
  Outcome strike(const Scenario& scenario, const Fault& fault);
  void judge(const ScenarioStep& step, const Fault& fault, const std::vector<std::string>& errors);
  void finish(CallSequence& call_sequence, std::size_t first_step);
  void sweep();
  void expect_no_more_than(const Inventory& most);
  void renew_context();
  void complain(const std::string& text);

  const Communicator& world_;
  std::vector<Device> devices_;
  std::optional<Setting> setting_;
  std::optional<SharedPages> pages_;
  std::atomic<std::int64_t>* haste_start_ = nullptr;
  int complaints_ = 0;
};

}  // namespace hyfft::faults
