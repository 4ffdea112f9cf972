// The engines of destroyed plans, which a CUDA graph of the caller's can still replay.
#pragma once

#include <memory>

#include "framework/engine/engine.hpp"

namespace hyfft::engine {

/// Frees `engine`, which may be null, once no graph can use it, and holds `parts` until then.
void keep_for_graphs(std::unique_ptr<Engine> engine, std::shared_ptr<void> parts) noexcept;

/// Frees the engines whose graphs are gone. CUDA says so on a thread that may not free anything, so this is
/// called whenever a plan is made or destroyed, or a field is made.
void free_unused_engines() noexcept;

}  // namespace hyfft::engine
