// The row-column algorithm for a multidimensional FFT: lists the ways to share out a step's axes among
// passes, with the arrays between the passes.
#pragma once

#include <optional>
#include <vector>

#include "kernels/device/step.hpp"
#include "kernels/fft/plan/design.hpp"
#include "kernels/fft/plan/subarrays.hpp"

namespace hyfft::fft {

/// Which of a step's operands holds an array.
struct ArrayLocation {
  enum class Kind { load, store, scratch };
  Kind kind = Kind::scratch;
  Index index = 0;  ///< of the first piece, or the offset in the scratch

  bool operator==(const ArrayLocation&) const = default;
};

/// What one launch does: a pass, or a fused launch of two whose last loops run over the planes.
struct LaunchPlan {
  std::vector<PassProblem> problems{};
  ArrayLocation from{};
  ArrayLocation to{};
  std::optional<std::size_t> table{};  ///< the multiplier's index among the loads
  Index slot_bytes = 0;                ///< of a fused launch's ring
  std::vector<Design> designs{};       ///< of the pass problems, once they are chosen
};

struct FftPlan {
  std::array<SubarrayGrid, 2> subarrays{};  ///< of the load and of the store
  std::vector<LaunchPlan> launch_plans{};
  Index scratch_bytes = 0;  ///< without rings
  double scale = 1;
  FourStepTwiddle four_step_twiddle{};
  SolveShape solve{};  ///< if the step is a PME solve
};

/// The list is empty if hyfft's own kernels cannot do the step.
std::vector<FftPlan> list_fft_plans(const StepShape& shape, const GpuLimits& gpu_limits);

}  // namespace hyfft::fft
