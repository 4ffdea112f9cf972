// Times every step of a call, for HYFFT_TRACE and for `timings()`.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "comm/bootstrap/communicator.hpp"
#include "framework/planner/schedule.hpp"
#include "framework/trace/timeline.hpp"
#include "kernels/device/part.hpp"

namespace hyfft::engine {

class Tracer {
 public:
  /// With an empty `path` there is no trace file. Otherwise rank 0 throws if it cannot write there.
  Tracer(const Communicator& communicator, const Parts& parts, const std::string& path);
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  /// Writes the file.
  ~Tracer();

  void begin_call(const planner::Schedule& schedule);
  void begin_on_queue(int step, Queue& queue) { queue.record(*(*timers_)[step].begin); }
  void end_on_queue(int step, Queue& queue) { queue.record(*(*timers_)[step].end); }
  void begin_on_host(int step) { (*timers_)[step].began = now(); }
  void end_on_host(int step) { (*timers_)[step].ended = now(); }

  [[nodiscard]] bool writes_file() const { return writes_file_; }

  // These are collective, and are about the last call, once all of its steps have finished.
  void add_to_file();
  [[nodiscard]] std::string timings() const;

 private:
  /// MPI's messages are timed by the host's clock, and all other steps by events.
  struct StepTimer {
    std::unique_ptr<Event> begin;
    std::unique_ptr<Event> end;
    double began = 0;
    double ended = 0;
  };

  /// Ties a part's events to the host's clock.
  struct Origin {
    std::unique_ptr<Queue> queue;
    std::unique_ptr<Event> event;
    double time = 0;
  };

  static double now();
  [[nodiscard]] std::vector<Span> list_spans() const;

  const Communicator& communicator_;
  const Parts& parts_;
  bool writes_file_;
  Timeline* timeline_ = nullptr;  // on rank 0
  std::vector<Origin> origins_;
  std::map<const planner::Schedule*, std::vector<StepTimer>> all_timers_;
  const planner::Schedule* schedule_ = nullptr;
  std::vector<StepTimer>* timers_ = nullptr;
};

}  // namespace hyfft::engine
