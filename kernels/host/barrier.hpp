// The barrier between ranks on a host part. It never blocks, since one thread runs all of a rank's queues.
#pragma once

#include <bitset>
#include <chrono>

#include "kernels/device/barrier.hpp"
#include "kernels/device/kernel.hpp"

namespace hyfft::host {

class BarrierKernel final : public Kernel {
 public:
  explicit BarrierKernel(const barrier::Barrier& barrier) : barrier_(barrier) {}

  /// Raises the flags, and begins to wait.
  void run(LaunchTarget target, const Operands& operands) override;
  /// Whether the wait is over.
  [[nodiscard]] bool poll();

 private:
  void fill_buffers() const;

  barrier::Barrier barrier_;
  barrier::Word stamp_ = 0;
  barrier::Word why_ = 0;  // the status with which it will give up
  std::bitset<barrier::Barrier::most_flags> pending_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace hyfft::host
