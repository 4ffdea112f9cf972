// An FFT plan made ready to launch: its kernels' code, tables and parameters. There is no CUDA in it.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "kernels/device/kernel.hpp"
#include "kernels/fft/device/kernel.hpp"
#include "kernels/fft/plan/fft_plans.hpp"
#include "kernels/pme/influence.hpp"

namespace hyfft::fft {

static_assert(sizeof(Parameters) <= max_parameter_bytes);

struct Launch {
  LaunchPlan plan{};
  Ring ring{};
  KernelCode code{};
  Index tables = 0;  ///< where its tables start among the constants
};

class Launches {
 public:
  /// The FFT plan's designs must have been chosen.
  Launches(FftPlan fft_plan, const GpuLimits& gpu_limits);

  [[nodiscard]] const std::vector<Launch>& list() const { return launches_; }
  [[nodiscard]] Index scratch_bytes() const { return scratch_bytes_; }
  /// The tables of all launches, of which the device needs a copy.
  [[nodiscard]] const std::vector<std::byte>& constants() const { return constants_; }

  /// Fills in a launch's parameters, except the tensor map. `constants` is the device's copy of
  /// `constants()`.
  void bind(const Launch& launch, const Operands& operands, const std::byte* constants,
            Parameters& parameters) const;
  /// The blocks' sums that must be added up after the last launch, if the FFT plan has any.
  [[nodiscard]] std::optional<pme::PartialSums> partial_sums(const Operands& operands) const;

 private:
  void add(LaunchPlan launch_plan, const GpuLimits& gpu_limits);

  std::vector<Launch> launches_;
  std::vector<std::byte> constants_;
  double scale_;
  Index four_step_first_;
  Index scratch_bytes_;
  Index array_bytes_;  // of the scratch; a ring or the blocks' sums come after the arrays
  Index moments_ = 0;
};

}  // namespace hyfft::fft
