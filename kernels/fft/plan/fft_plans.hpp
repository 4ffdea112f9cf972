// The row-column algorithm for a multidimensional FFT: lists the ways to share out a step's axes among
// passes, with the arrays between the passes.
#pragma once

#include <optional>
#include <vector>

#include "kernels/device/step.hpp"
#include "kernels/fft/device/kernel.hpp"
#include "kernels/fft/plan/gpu_limits.hpp"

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
  bool is_in_place = false;            ///< also from the load to the store of a step that is in place
  std::optional<std::size_t> table{};  ///< the multiplier's index among the loads
  Ring ring{};                         ///< of a fused launch, with only its planes and their bytes
  bool goes_back = false;              ///< from the spectrum towards the field
  std::vector<Design> designs{};       ///< of the pass problems, once they are chosen

  [[nodiscard]] Pass pass(std::size_t i) const { return {problems[i], designs[i]}; }
  [[nodiscard]] std::vector<Pass> list_passes() const {
    return problems.size() == 1 ? std::vector{pass(0)} : std::vector{pass(0), pass(1)};
  }
};

struct FftPlan {
  std::vector<LaunchPlan> launch_plans{};
  Index scratch_bytes = 0;  ///< without rings
  double scale = 1;
  Index four_step_first = 0;
};

/// The list is empty if hyfft's own kernels cannot do the step.
std::vector<FftPlan> list_fft_plans(const StepShape& shape, const GpuLimits& gpu_limits);

}  // namespace hyfft::fft
