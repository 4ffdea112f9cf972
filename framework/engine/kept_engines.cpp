#include "framework/engine/kept_engines.hpp"

#include <atomic>
#include <new>
#include <utility>

#include "kernels/device/devices.hpp"

namespace hyfft::engine {
namespace {

struct KeptEngine {
  std::shared_ptr<void> parts;
  std::unique_ptr<Engine> engine;
  KeptEngine* next = nullptr;
};

// A list with no lock, which a fork could leave held. It is never freed at exit, when CUDA may be gone.
std::atomic<KeptEngine*> kept_engines = nullptr;

void push(KeptEngine* kept) {
  kept->next = kept_engines.load();
  while (!kept_engines.compare_exchange_weak(kept->next, kept)) {
  }
}

}  // namespace

void keep_for_graphs(std::unique_ptr<Engine> engine, std::shared_ptr<void> parts) noexcept {
  if (engine && engine->can_replay()) {
    engine->finish();
    Engine* needed = engine.release();  // with no memory to note it in, a leak is better than a wrong replay
    if (auto* kept = new (std::nothrow) KeptEngine{std::move(parts), std::unique_ptr<Engine>(needed)})
      push(kept);
  }
  free_unused_engines();
}

void free_unused_engines() noexcept {
  if (is_cuda_inherited()) return;  // they are the parent's
  for (KeptEngine* next = kept_engines.exchange(nullptr); next != nullptr;) {
    KeptEngine* kept = std::exchange(next, next->next);
    if (kept->engine->can_replay()) {
      push(kept);
    } else {
      delete kept;
    }
  }
}

}  // namespace hyfft::engine
