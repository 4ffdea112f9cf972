// What a Problem asks for besides its layouts: checked, the same on all ranks, and in the planner's terms.
#pragma once

#include <hyfft/plan.hpp>
#include <optional>
#include <string>
#include <vector>

#include "comm/bootstrap/communicator.hpp"
#include "framework/planner/task.hpp"
#include "framework/setup/settings.hpp"

namespace hyfft {

enum class Operation { transform, reshape, halo, solve };

/// Of a solve that also spreads charges and gathers forces.
struct AtomLimits {
  Index stray = 0;
  Index most_atoms = 0;
};

/// The operation and the element types that a plan is asked for.
struct Signature {
  Operation operation = Operation::transform;
  Element field = Element::complex32;
  Element spectrum = Element::complex32;
  std::optional<int> spline_order{};  ///< of a solve that computes its influence function
  Interaction interaction = Interaction::coulomb;
  std::optional<AtomLimits> atoms{};
};

/// Collective. The task has no boxes yet. Throws on all ranks if the problem is wrong on any, or differs
/// among them.
planner::Task agree_on_task(const Communicator& communicator, const Signature& signature,
                            const Problem& problem, const Settings& settings);

/// Throws unless splines of that order can be had.
void check_spline_order(int order, const char* name);

/// As "fourier, fourier, dct2".
std::string to_string(const Kinds& kinds);

}  // namespace hyfft
