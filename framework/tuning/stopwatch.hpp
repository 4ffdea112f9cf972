// Times a plan on arrays of its own.
#pragma once

#include <memory>
#include <vector>

#include "framework/setup/plan_state.hpp"

namespace hyfft::tuning {

/// Its arrays hold zeros, which no number of calls can make overflow. Its functions are collective.
class Stopwatch {
 public:
  /// Allocates the plan's workspace and the arrays.
  explicit Stopwatch(std::unique_ptr<detail::PlanState> plan);

  /// The seconds per call, with calls made back to back: of the convolution if there is one, and else the
  /// mean of the two directions. It is the same on all ranks. Timing stops early if the plan is far slower
  /// than `rival`.
  double time(double rival);

 private:
  void make_arrays();
  template <class Bytes>
  void add(std::vector<void*>& list, Bytes bytes_on);
  void run(bool waits);
  double time_batch(int repeats);

  std::unique_ptr<detail::PlanState> plan_;
  std::vector<std::unique_ptr<Allocation>> memory_;
  std::vector<std::unique_ptr<Queue>> queues_;
  std::vector<void*> inputs_, outputs_, tables_;  // as in an engine's call
  std::vector<Stream> streams_;
};

}  // namespace hyfft::tuning
