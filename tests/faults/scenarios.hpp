// The uses of hyfft in which faults are injected.
#pragma once

#include <functional>
#include <hyfft/hyfft.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "tests/faults/injector.hpp"

namespace hyfft::faults {

/// A context, and what it was made from.
struct Setting {
  MPI_Comm communicator;
  std::vector<Device> devices;
  Options options;
  Context context{communicator, devices, options};
};

/// One collective call of hyfft's, which allocates nothing itself.
struct ScenarioStep {
  const char* name;
  std::function<void()> run;
  bool runs_plan = false;  ///< if so, a failure leaves the plan unusable, and need not reach all ranks
};

/// From making a plan to destroying it.
class CallSequence {
 public:
  CallSequence() = default;
  CallSequence(const CallSequence&) = delete;
  CallSequence& operator=(const CallSequence&) = delete;
  virtual ~CallSequence() = default;

  [[nodiscard]] virtual std::vector<ScenarioStep> steps() = 0;
  /// This rank's results, after all steps.
  [[nodiscard]] virtual bool is_right() const = 0;
};

struct Scenario {
  const char* name;
  std::function<std::unique_ptr<CallSequence>(const Setting&)> begin;
  /// What MPI may still be using when a plan's call has failed, and so is never freed.
  std::vector<Resource> may_leak{};
  std::optional<Kind> only{};  ///< the only kind to fail, if a cheaper scenario covers the others
  bool follows_clock = false;  ///< its calls depend on timing, so none is sure to come again
};

std::vector<Scenario> list_scenarios(bool on_gpu);

}  // namespace hyfft::faults
