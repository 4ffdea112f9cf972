// Decides which steps of one GPU get hyfft's own kernels, and plans and compiles those in parallel.
#pragma once

#include <future>
#include <memory>
#include <vector>

#include "kernels/cuda/own_kernel.hpp"

namespace hyfft::cuda {

class KernelCache {
 public:
  explicit KernelCache(int ordinal) : ordinal_(ordinal) {}

  /// Starts to plan and compile on other threads.
  void anticipate(const StepShape& shape, const KernelChoice& choice);

  /// Null where `choice`, the shape or a failure to compile leaves the step to cuFFT.
  std::unique_ptr<Kernel> make(const StepShape& shape, const KernelChoice& choice);

 private:
  struct Request {
    StepShape shape;
    std::shared_future<std::shared_ptr<const CompiledPlan>> compiled_plan;
  };

  int ordinal_;
  std::vector<Request> requests_;
};

}  // namespace hyfft::cuda
