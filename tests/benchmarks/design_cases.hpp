// The steps on which the cost model of hyfft's own FFT is fitted.
#pragma once

#include <fmt/ranges.h>

#include <regex>
#include <string>

#include "base/fail.hpp"
#include "kernels/fft/plan/cost.hpp"
#include "kernels/fft/plan/fft_plans.hpp"

namespace hyfft::benchmark {

/// A case is such as `r2c:f32:256x256x256:xyz`, with z the contiguous axis. It is out of place. The kinds are
/// c2c, r2c, c2r, and the convolutions c2c2c and r2c2r. With `:padded` at its end, the field has only the
/// first half of each axis.
inline StepShape parse_case(const std::string& name) {
  std::smatch parts;
  if (!std::regex_match(
          name, parts, std::regex(R"(([cr])2(c2)?([cr]):f(32|64):(\d+)x(\d+)x(\d+):(x?)(y?)(z?)(:padded)?)")))
    fail("'{}' is no case", name);
  const Element complex = parts[4] == "32" ? Element::complex32 : Element::complex64;
  const auto element = [&](int part) { return parts[part] == "r" ? real_of(complex) : complex; };
  StepShape shape{.size = {1, 1, 1, 1}, .load = {element(1)}, .store = {element(3), {}, true}};
  for (int axis = 0; axis < grid_axes; ++axis) {
    shape.size[axis] = std::stoll(parts[5 + axis]);
    shape.axes[axis] = parts[8 + axis].length() > 0;
    if (parts[11].matched) shape.support[axis] = shape.size[axis] / 2;
  }
  if (parts[2].matched) shape.multipliers = {real_of(complex)};
  if (parts[1] == "c" && parts[3] == "r") shape.direction = Direction::backward;
  for (Pieces* side : {&shape.load, &shape.store}) {
    const Block box = is_real(side->element) ? shape.field() : shape.spectrum();
    side->list = {{box, dense_strides(box, c_order)}};
  }
  return shape;
}

inline double predict(const fft::FftPlan& fft_plan, const fft::GpuLimits& gpu) {
  double time = 0;
  for (const fft::LaunchPlan& launch_plan : fft_plan.launch_plans)
    time += fft::predict(launch_plan.list_passes(), gpu);
  return time;
}

/// Each launch has its passes, its roofline and its features, and tabs lie between the launches.
inline std::string describe(const fft::FftPlan& fft_plan, const fft::GpuLimits& gpu) {
  std::vector<std::string> launches;
  for (const fft::LaunchPlan& launch_plan : fft_plan.launch_plans) {
    const std::vector<fft::Pass> passes = launch_plan.list_passes();
    const fft::Estimate estimate = fft::estimate(passes, gpu);
    launches.push_back(fmt::format("{}{}; {:.4g} {:.3g}", passes.front().describe(),
                                   passes.size() > 1 ? ", fused with " + passes.back().describe() : "",
                                   estimate.roofline, fmt::join(estimate.features, " ")));
  }
  return fmt::format("{}", fmt::join(launches, "\t"));
}

}  // namespace hyfft::benchmark
