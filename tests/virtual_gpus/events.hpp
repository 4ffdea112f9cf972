// Events. Each is what it was last recorded after, so a wait takes the state that the event has when the wait
// is enqueued, and an event that was never recorded is complete.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <vector>

#include "tests/virtual_gpus/scheduler.hpp"

namespace virtual_gpus {

struct Capture;

struct Event {
  const Context* context;
  bool is_timed;
  TaskPointer task{};
  std::shared_ptr<Capture> capture{};  ///< null unless it was last recorded in one
  std::vector<cudaGraphNode_t> nodes{};
};

std::shared_ptr<Event> find_event(cudaEvent_t handle);

}  // namespace virtual_gpus
