#include "tests/virtual_gpus/kernels/barrier.hpp"

#include <algorithm>
#include <chrono>
#include <vector>

#include "kernels/device/barrier.hpp"
#include "tests/virtual_gpus/access.hpp"

namespace virtual_gpus {
namespace {

using hyfft::barrier::Barrier;
using hyfft::barrier::Word;

void check_pointers(const Barrier& barrier) {
  for (const Word* word : {barrier.stamp, barrier.status, barrier.has_given_up})
    check_kernel_pointer(word, sizeof(Word));
  for (int i = 0; i < barrier.raises; ++i) check_kernel_pointer(barrier.raised[i], sizeof(Word));
  for (int i = 0; i < barrier.awaits; ++i) {
    for (const Word* word : {barrier.awaited[i].flag, barrier.awaited[i].status})
      check_kernel_pointer(word, sizeof(Word));
  }
}

/// Like the kernel, it gives up only when the wait for each flag has ended in one way or the other.
class BarrierLaunch {
 public:
  explicit BarrierLaunch(const Barrier& barrier) : barrier_(barrier) {}

  bool operator()() {
    check_pointers(barrier_);
    if (stamp_ == 0) begin();
    const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start_;
    std::erase_if(pending_, [&](int flag) {
      if (barrier_.is_raised(flag, stamp_)) return true;
      const Word why = barrier_.diagnose(flag, stamp_, waited.count());
      if (why_ == 0) why_ = why;
      return why != 0;
    });
    if (!pending_.empty()) return false;
    if (why_ != 0) barrier_.give_up(why_);
    if (why_ != 0 || stamp_ == 0) std::fill_n(barrier_.buffers, barrier_.buffer_bytes, std::byte{0xff});
    return true;
  }

 private:
  void begin() {
    stamp_ = barrier_.begin();
    if (stamp_ == 0) return;
    for (int flag = 0; flag < barrier_.raises; ++flag) barrier_.raise(flag, stamp_);
    for (int flag = 0; flag < barrier_.awaits; ++flag) pending_.push_back(flag);
    start_ = std::chrono::steady_clock::now();
  }

  Barrier barrier_;
  Word stamp_ = 0;
  Word why_ = 0;
  std::vector<int> pending_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace

Work bind_barrier(dim3 /*blocks*/, dim3 /*threads*/, void** arguments) {
  return BarrierLaunch(*static_cast<const Barrier*>(arguments[0]));
}

}  // namespace virtual_gpus
