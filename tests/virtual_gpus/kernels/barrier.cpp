#include "tests/virtual_gpus/kernels/barrier.hpp"

#include <chrono>
#include <cstring>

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

struct BarrierLaunch {
  bool operator()() {
    check_pointers(barrier);
    if (stamp == 0 && !begin()) return fill_buffers();
    const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
    bool is_over = true;
    for (int i = 0; i < barrier.awaits; ++i) {
      if (barrier.is_raised(i, stamp)) continue;
      is_over = false;
      if (const Word why = barrier.diagnose(i, stamp, waited.count()); why != 0) {
        barrier.give_up(why);
        return fill_buffers();
      }
    }
    return is_over;
  }

  bool begin() {
    stamp = barrier.begin();
    for (int i = 0; i < barrier.raises && stamp != 0; ++i) barrier.raise(i, stamp);
    start = std::chrono::steady_clock::now();
    return stamp != 0;
  }

  [[nodiscard]] bool fill_buffers() const {
    std::memset(barrier.buffers, 0xff, barrier.buffer_bytes);
    return true;
  }

  Barrier barrier;
  Word stamp = 0;
  std::chrono::steady_clock::time_point start{};
};

}  // namespace

Work bind_barrier(dim3 /*blocks*/, dim3 /*threads*/, void** arguments) {
  return BarrierLaunch{*static_cast<const Barrier*>(arguments[0])};
}

}  // namespace virtual_gpus
