// A cuFFT plan for one GPU, whose calls hyfft executes if it is the faster.
#pragma once

#include <memory>

#include "bindings/cufft/plan_table.hpp"

namespace hyfft::cufft {

/// The handle serves only to name the plan in the log.
std::unique_ptr<Executor> make_local_plan(cufftHandle handle);

}  // namespace hyfft::cufft
