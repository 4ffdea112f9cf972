// Lists the designs of a pass whose axes are settled: its radices, its batch columns and its number of
// threads.
#pragma once

#include <array>
#include <vector>

#include "kernels/device/shape.hpp"
#include "kernels/device/step.hpp"
#include "kernels/fft/device/kernel_config.hpp"

namespace hyfft::fft {

inline constexpr Index warp = 32;

/// The defaults are Hopper's.
struct GpuLimits {
  int multiprocessors = 132;
  Index shared_bytes = 228 * 1024;  ///< of one multiprocessor
  int threads = 2048;               ///< of one multiprocessor
  Index cache_bytes = 50 << 20;     ///< L2
};

/// An array's stride along one dimension of a pass.
struct Stride {
  Index bytes = 0;   ///< in its largest piece
  Index points = 0;  ///< along the grid's axis, which a dimension may be a factor of

  bool operator==(const Stride&) const = default;
};

/// One dimension of a pass.
struct Run {
  Index extent = 1;
  int axis = 0;
  std::array<Stride, roles> strides{};
};

/// What a pass must do.
struct PassProblem {
  KernelConfig config{};  ///< with all that does not depend on the design
  /// The transformed runs. With batch columns, the first or the last span is left for them.
  std::array<Run, max_spans> spans{};
  /// Over the tiles, the fastest first. The first gives the batch columns if there are any. Then comes the
  /// other factor, if `is_split`.
  std::vector<Run> loops{};
  bool is_split = false;
  Index row = 1;                              ///< how many batch columns lie along the contiguous axis
  int line_axis = 0;                          ///< of a solve, among the grid's
  std::array<double, roles> remote_shares{};  ///< how much of each array lies on other GPUs

  /// The span that a real pass halves.
  [[nodiscard]] const Run& real_span() const { return spans[config.column_span == 0 ? 1 : 0]; }

  /// The size of all points of the pass, counted as complex numbers.
  [[nodiscard]] Index bytes() const;
};

/// A kernel config with its digits, steps and threads, but neither twiddles nor padding.
struct Design {
  KernelConfig config{};
  Index tiles = 0;
};

/// Returns the plausible designs that fit the GPU. If `threads` is not 0, they all have that many threads.
std::vector<Design> list_designs(const PassProblem& problem, const GpuLimits& gpu_limits, int threads = 0);

/// The occupancy: how many blocks a multiprocessor holds within its shared memory and threads, if none is to
/// spill registers.
int count_resident_blocks(const KernelConfig& config, const GpuLimits& gpu_limits);

}  // namespace hyfft::fft
