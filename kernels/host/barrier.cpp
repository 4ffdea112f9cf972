#include "kernels/host/barrier.hpp"

#include <cstring>

namespace hyfft::host {

void BarrierKernel::run(LaunchTarget /*target*/, const Operands& /*operands*/) {
  stamp_ = barrier_.begin();
  why_ = 0;
  pending_.reset();
  if (stamp_ == 0) {
    fill_buffers();
    return;
  }
  for (int i = 0; i < barrier_.raises; ++i) barrier_.raise(i, stamp_);
  for (int i = 0; i < barrier_.awaits; ++i) pending_.set(i);
  start_ = std::chrono::steady_clock::now();
}

bool BarrierKernel::poll() {
  if (pending_.none()) return true;
  const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start_;
  for (int i = 0; i < barrier_.awaits; ++i) {
    if (!pending_[i]) continue;
    const barrier::Word why = barrier_.diagnose(i, stamp_, waited.count());
    pending_[i] = why == 0 && !barrier_.is_raised(i, stamp_);
    if (why_ == 0) why_ = why;
  }
  if (pending_.any()) return false;
  if (why_ != 0) {
    barrier_.give_up(why_);
    fill_buffers();
  }
  return true;
}

void BarrierKernel::fill_buffers() const { std::memset(barrier_.buffers, 0xff, barrier_.buffer_bytes); }

}  // namespace hyfft::host
