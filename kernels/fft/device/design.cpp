#include "kernels/fft/device/design.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace hyfft::fft {

int Design::count_points(int step, Side side) const {
  int count = 1;
  for (int digit = steps[step].first; digit < steps[step].end; ++digit)
    count *= side == Side::positions ? digits[digit].radix : digits[digit].extent;
  return count;
}

int Design::count_first_butterflies_of_tile() const {
  int count = 1;
  for (int digit = steps[0].end; digit < digits.size(); ++digit) count *= digits[digit].extent;
  return count;
}

int Design::count_butterflies(int step) const {
  if (step == 0) {
    const Index unit = std::max(box_width, 1);
    return static_cast<int>(divide_up(count_first_butterflies_of_tile(), cluster_blocks * unit) * unit);
  }
  int count = 1;
  for (int digit = 0; digit < digits.size(); ++digit)
    count *= steps[step].has(digit) ? 1 : extent_in_block(digit);
  return count;
}

Index Pass::count_tiles() const {
  return divide_up(problem.count(problem.columns), design.columns()) * problem.count(problem.loops);
}

// Bluestein's algorithm makes each transform a convolution, and so a convolution has two.
Phases Pass::list_phases() const {
  const int transforms = (problem.flow == Flow::there_and_back ? 2 : 1) * (problem.needs_bluestein ? 2 : 1);
  const int last = design.steps.size() - 1;
  bool is_onward = transforms > 1 || problem.flow == Flow::onward;
  Phases phases;
  for (int transform = 0; transform < transforms; ++transform, is_onward = !is_onward) {
    if (transform > 0) phases.back().turns = true;
    for (int i = transform > 0 ? 1 : 0; i <= last; ++i) {
      Phase phase{.step = is_onward ? i : last - i, .start = is_onward ? Side::positions : Side::frequencies};
      if (design.cluster_blocks > 1 && i > 0 && phase.step == (is_onward ? 1 : 0))
        phases.back().sends = phase.receives = true;
      phases.push_back(phase);
    }
  }
  phases[0].loads = phases.back().stores = true;
  return phases;
}

bool Pass::changes_layout(const Phase& phase) const {
  return phase.sends || (phase.loads && design.box_width > 0) ||
         (phase.receives && phase.step > 0 && design.crosses_densely);
}

Index Pass::stride(int digit, Role role, Side side) const {
  const Digit& it = design.digits[digit];
  if (it.dimension == none) return 0;
  return problem.arrays[role].strides[it.dimension].bytes *
         (side == Side::positions ? it.position : it.frequency);
}

DigitList Pass::order_threads(const Phase& phase) const {
  Role role = source;
  Side side = phase.start;
  if (phase.stores) {
    role = target;
    side = phase.end();
  } else if (phase.turns && !phase.loads) {
    role = problem.arrays[multiplier].reals > 0 && !problem.needs_bluestein ? multiplier : source;
    side = phase.middle();
  } else if (!phase.loads) {
    role = problem.flow == Flow::reversed ? target : source;
    side = Side::positions;
  }
  const bool touches_memory = phase.loads || phase.stores || phase.turns;
  const auto rank = [&](int digit) {
    // The first step's digits lie slowest in shared memory. All fields of a batch share a multiplier.
    const Index bytes = stride(digit, role, side);
    return std::tuple(bytes == 0 || (!touches_memory && design.steps[0].has(digit)), bytes, -digit);
  };
  DigitList order;
  for (int digit = 0; digit < design.digits.size(); ++digit) {
    if (!design.steps[phase.step].has(digit)) order.push_back(digit);
  }
  std::ranges::sort(order, {}, rank);
  return order;
}

Index Pass::box_bytes() const {
  constexpr Index alignment = 128;
  const Index points = Index{design.box_width} * design.count_points(0, Side::positions);
  return round_up(points * problem.element_bytes(source), alignment);
}

Index Pass::buffer_bytes() const {
  const Index first_points = Index{design.count_butterflies(0)} * design.count_points(0, Side::frequencies);
  const Index elements =
      std::max<Index>(design.shared_elements, design.cluster_blocks > 1 ? first_points : 0);
  const Index boxes = design.box_width == 0 ? 0 : design.count_butterflies(0) / design.box_width;
  return std::max(elements * 2 * problem.real_bytes, boxes * box_bytes());
}

std::string Pass::describe() const {
  std::string text = problem.needs_bluestein ? "Bluestein " : "";
  text += std::array{"onward ", "reversed ", "convolving "}[static_cast<int>(problem.flow)];
  for (const RadixStep& step : design.steps) {
    for (int digit = step.first; digit < step.end; ++digit) {
      text += fmt::format("{}{}{}", digit == step.first ? '[' : ' ',
                          "xyz"[problem.axis_of(design.digits[digit].dimension)], design.digits[digit].radix);
    }
    text += ']';
  }
  text += fmt::format(" by {} columns, {} threads", design.columns(), design.threads);
  if (design.cluster_blocks > 1) text += fmt::format(", clusters of {}", design.cluster_blocks);
  if (design.box_width > 0) text += ", TMA";
  return text;
}

}  // namespace hyfft::fft
