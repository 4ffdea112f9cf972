// An FFT plan made ready to launch: its kernel configs, constants and parameters. There is no CUDA in it.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "kernels/device/kernel.hpp"
#include "kernels/fft/plan/fft_plans.hpp"
#include "kernels/fft/plan/pass.hpp"
#include "kernels/pme/influence.hpp"

namespace hyfft::fft {

/// The most that a kernel takes: both its source and its target are cut into subarrays.
using AllParameters = Parameters<2 * max_subarrays>;
static_assert(sizeof(AllParameters) <= max_parameter_bytes);

struct Launch {
  std::vector<KernelConfig> configs{};  ///< one, or a fused launch's two
  unsigned blocks = 0;
  int shared_bytes = 0;
  Index count_bytes = 0;  ///< at `FusedPasses::counts`, which must be zeroed before each launch
};

class Launches {
 public:
  /// The FFT plan's designs must have been chosen.
  Launches(FftPlan fft_plan, const GpuLimits& gpu_limits);

  [[nodiscard]] const std::vector<Launch>& list() const { return launches_; }
  [[nodiscard]] Index scratch_bytes() const { return scratch_bytes_; }
  /// Twiddles and tables, of which the device needs a copy.
  [[nodiscard]] const std::vector<std::byte>& constants() const { return constants_; }

  /// Fills in the parameters of one launch. `constants` is the device's copy of `constants()`.
  void bind(std::size_t launch, const Operands& operands, const std::byte* constants,
            AllParameters& parameters) const;
  /// The blocks' sums that must be added up after the last launch, if the FFT plan has any.
  [[nodiscard]] std::optional<pme::PartialSums> partial_sums(const Operands& operands) const;

 private:
  /// A launch's parameters without their pointers. `twiddles` are offsets into the constants.
  struct Binding {
    std::array<PassArguments, 2> arguments{};
    std::array<Index, 2> twiddles{};
    FusedPasses fused{};
  };

  void add(const LaunchPlan& launch_plan, const GpuLimits& gpu_limits);
  void add_modes(Pass& pass, int line_axis) const;
  Index add_constants(const void* data, std::size_t bytes);
  unsigned bind_array(ArrayLocation location, const Operands& operands, const std::byte* constants,
                      unsigned first_subarray, View& view, Subarray* subarrays) const;

  FftPlan fft_plan_;
  std::vector<Launch> launches_;
  std::vector<Binding> bindings_;
  std::array<std::array<Index, max_spans>, 2> subarray_tables_{};
  std::vector<std::byte> constants_;
  Index scratch_bytes_ = 0;
  Index moments_ = 0;  // where the blocks' sums start in the scratch
};

}  // namespace hyfft::fft
