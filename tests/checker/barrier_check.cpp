#include "tests/checker/barrier_check.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/fail.hpp"

namespace hyfft::planner {
namespace {

class BarrierCheck {
 public:
  BarrierCheck(const Schedule& schedule, int own_parts, const std::vector<StepBarriers>& barriers)
      : steps_(schedule.steps), own_parts_(own_parts), barriers_(barriers), signals_by_end_(steps_.size()) {}

  void check_step(int index) {
    if (is_own(index)) {
      check_own_step(index);
      return;
    }
    for (const int wait : steps_[index].waits)
      require(!is_own(wait) || barriers_[wait].signals, wait,
              "does not signal, though another rank waits for it");
  }

 private:
  [[nodiscard]] bool is_own(int index) const { return steps_[index].part < own_parts_; }

  void require(bool holds, int index, const char* fault) const {
    if (!holds) fail("{} of part {} {}", to_string(steps_[index]), steps_[index].part, fault);
  }

  void add_signals_of(int earlier, std::set<int>& signals) const {
    signals.insert(signals_by_end_[earlier].begin(), signals_by_end_[earlier].end());
  }

  void check_own_step(int index) {
    const Step& step = steps_[index];
    const StepBarriers& own = barriers_[index];
    const int previous =
        std::exchange(last_steps_.try_emplace({step.part, step.stream}, -1).first->second, index);
    require(own.is_merged == (previous >= 0 && barriers_[previous].merges_with == index), index,
            "is merged with another step than the one before it on its stream");
    require(!own.merges_with || own.signals, index, "is to wait for the next step, but has no barrier");

    std::set<int>& signals = signals_by_end_[index];
    if (previous >= 0) add_signals_of(previous, signals);
    for (const int signal : own.is_merged ? std::vector<int>() : own.follows) add_signals_of(signal, signals);
    require(own.awaited.empty() || signals.size() == signals_so_far_, index,
            "may spin ahead of an earlier signal of its rank");

    for (const int wait : step.waits) {
      require(is_own(wait) || std::ranges::count(own.awaited, wait) > 0, index,
              "does not wait for another rank");
      add_signals_of(wait, signals);
    }
    if (own.signals) {
      signals.insert(index);
      ++signals_so_far_;
    }
  }

  const std::vector<Step>& steps_;
  int own_parts_;
  const std::vector<StepBarriers>& barriers_;
  std::vector<std::set<int>>
      signals_by_end_;  // this rank's signals that have run when a step's event is reached
  std::map<std::pair<int, int>, int> last_steps_;  // by part and stream
  std::size_t signals_so_far_ = 0;
};

}  // namespace

void check_barriers(const Schedule& schedule, int own_parts, const std::vector<StepBarriers>& barriers) {
  BarrierCheck check(schedule, own_parts, barriers);
  for (int index = 0; index < std::ssize(schedule.steps); ++index) check.check_step(index);
}

}  // namespace hyfft::planner
