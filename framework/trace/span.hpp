// A span records what one step did in one call, and when. Traces and timings are made from spans.
#pragma once

#include <array>
#include <hyfft/types.hpp>

#include "framework/planner/schedule.hpp"

namespace hyfft::engine {

struct LinkBytes {
  Index device = 0;   ///< copied within a part's memory
  Index peer = 0;     ///< from one part's memory to another's, without MPI
  Index fused = 0;    ///< those of `peer` that a transform's own loads and stores move
  Index host = 0;     ///< to or from pinned memory
  Index network = 0;  ///< sent in messages
};

/// Times are in seconds.
struct Span {
  enum class Work { transform, copy, send, receive };

  std::array<char, 24> name{};
  Work work = Work::transform;
  int stage = 0;
  int chunk = 0;
  planner::Phase phase = planner::Phase::none;
  int part = 0;
  Device device{};
  int stream = 0;
  int peer = -1;    ///< of a message
  Index bytes = 0;  ///< that it loads, or receives
  LinkBytes moved{};
  double begin = 0;
  double end = 0;
};

/// A span with all that the schedule knows filled in, which is everything but the device and the times.
Span span_of(const planner::Schedule& schedule, const planner::Step& step);

}  // namespace hyfft::engine
