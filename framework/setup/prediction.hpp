// What a plan would take on a machine that is only described.
#pragma once

#include <string>

#include "framework/setup/context_state.hpp"
#include "framework/setup/problem.hpp"

namespace hyfft::detail {

/// The text of `Plan::predict`.
std::string predict(const ContextState& context, const Signature& signature, const Problem& problem,
                    const Options& options);

}  // namespace hyfft::detail
