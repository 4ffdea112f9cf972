#include "tests/virtual_gpus/kernels/threads.hpp"

#include <ucontext.h>

#include <utility>
#include <vector>

#include "tests/virtual_gpus/immortal.hpp"

namespace virtual_gpus {
namespace {

/// A stack on which threads run. Neither it nor its memory is ever freed.
struct Fiber {
  ucontext_t registers{};
  unsigned thread = 0;  // the one that waits on it
};

struct Block {
  const std::function<void()>* kernel = nullptr;
  unsigned started_threads = 0;
  ucontext_t caller{};
  Fiber* running = nullptr;
  std::vector<Fiber*> idle;
  std::vector<Fiber*> waiting;
};

auto& block = make_immortal<Block>();

void suspend_in(std::vector<Fiber*>& list) {
  list.push_back(block.running);
  swapcontext(&block.running->registers, &block.caller);
}

void resume(Fiber* fiber) {
  block.running = fiber;
  threadIdx.x = fiber->thread;
  swapcontext(&block.caller, &fiber->registers);
}

// A fiber takes one thread after another until one waits, so a kernel with no barrier needs only one.
void run_threads() {
  while (true) {
    while (block.started_threads < blockDim.x) {
      threadIdx.x = block.running->thread = block.started_threads++;
      (*block.kernel)();
    }
    suspend_in(block.idle);
  }
}

Fiber* take_idle_fiber() {
  constexpr std::size_t stack_bytes = 128 << 10;
  if (block.idle.empty()) {
    ucontext_t& registers = block.idle.emplace_back(new Fiber)->registers;
    getcontext(&registers);
    registers.uc_stack = {.ss_sp = new char[stack_bytes], .ss_flags = 0, .ss_size = stack_bytes};
    makecontext(&registers, run_threads, 0);
  }
  Fiber* fiber = block.idle.back();
  block.idle.pop_back();
  return fiber;
}

void run_block() {
  block.started_threads = 0;
  while (block.started_threads < blockDim.x) resume(take_idle_fiber());
  while (!block.waiting.empty()) {
    for (Fiber* fiber : std::exchange(block.waiting, {})) resume(fiber);
  }
}

}  // namespace

void run_grid(dim3 blocks, dim3 threads, const std::function<void()>& kernel) {
  gridDim = blocks;
  blockDim = threads;
  block.kernel = &kernel;
  for (blockIdx.z = 0; blockIdx.z < blocks.z; ++blockIdx.z) {
    for (blockIdx.y = 0; blockIdx.y < blocks.y; ++blockIdx.y) {
      for (blockIdx.x = 0; blockIdx.x < blocks.x; ++blockIdx.x) run_block();
    }
  }
}

void wait_for_block() { suspend_in(block.waiting); }

}  // namespace virtual_gpus
