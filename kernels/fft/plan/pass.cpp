#include "kernels/fft/plan/pass.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

namespace hyfft::fft {
namespace {

std::span<RadixStep> steps_of(KernelConfig& config) {
  return std::span(config.steps).first(config.step_count);
}

int count_digits(const KernelConfig& config) {
  return config.step_count + (config.column_span == none ? 0 : 1);
}

// Neighbouring threads take neighbours in memory: by position, but in the last step, by frequency.
void order_threads(KernelConfig& config) {
  for (RadixStep& step : steps_of(config)) std::iota(std::begin(step.order), std::end(step.order), 0);
  std::ranges::sort(std::span(steps_of(config).back().order).first(count_digits(config)), {}, [&](int digit) {
    return std::pair(config.digits[digit].span, config.digits[digit].frequency);
  });
}

// How many wavefronts (serial rounds caused by bank conflicts) an access to shared memory takes, averaged
// over the first threads and summed over the radix steps.
double count_conflicts(const KernelConfig& config) {
  constexpr int most_groups = 12;
  constexpr int most_banks = 16;
  const int banks = 128 / (2 * config.real_bytes);  // in elements; as many threads are served at once
  double sum = 0;
  for (int number = 0; number < config.step_count; ++number) {
    const RadixStep& step = config.steps[number];
    const int items = std::min(count_butterflies(config, number), most_groups * banks);
    std::array<std::array<int, most_banks>, most_groups> hits{};
    std::array<int, max_digits> counter{};
    for (int item = 0, slot = 0; item < items; ++item) {
      ++hits[item / banks][slot % banks];
      for (const int digit : step.order) {
        if (digit == step.digit) continue;
        slot += config.digits[digit].shared;
        if (++counter[digit] < config.digits[digit].extent) break;
        slot -= std::exchange(counter[digit], 0) * config.digits[digit].shared;
      }
    }
    int wavefronts = 0;
    for (const auto& group : hits) wavefronts += std::ranges::max(group);
    sum += static_cast<double>(wavefronts) / static_cast<double>(divide_up(items, banks));
  }
  return sum;
}

// A greedy search: it pads one digit after another by what leaves the fewest bank conflicts, within the room
// that the design left.
void lay_out_shared_memory(KernelConfig& config) {
  constexpr int most_padding = 15;
  constexpr double weight_of_size = 2;  // half as much memory again is as bad as one step at half speed
  const int room = config.shared_elements;
  std::array<int, max_digits> padding{};
  const auto cost = [&] {
    int stride = 1;
    for (int number = 0; number < count_digits(config); ++number) {
      config.digits[number].shared = stride + padding[number];
      stride = config.digits[number].shared * config.digits[number].extent;
    }
    config.shared_elements = stride;
    return stride > room ? HUGE_VAL : count_conflicts(config) + weight_of_size * stride / room;
  };
  for (int round = 0; round < 2; ++round) {
    for (int number = 1; number < count_digits(config); ++number) {
      std::pair best{cost(), padding[number]};
      for (padding[number] = 0; padding[number] <= most_padding; ++padding[number])
        best = std::min(best, {cost(), padding[number]});
      padding[number] = best.second;
    }
  }
  cost();
}

// Appends a table of the n-th root of unity to the powers i * j, row by row, and returns where it starts.
int add_twiddles(Pass& pass, Index n, Index first_row, Index rows, Index columns) {
  const auto start = static_cast<int>(pass.twiddles.size());
  for (Index i = first_row; i < rows; ++i) {
    for (Index j = 0; j < columns; ++j) pass.twiddles.push_back(root_of_unity(i * j, n));
  }
  return start;
}

View view_of(const PassProblem& problem, const KernelConfig& config, Role role) {
  const auto stride = [&](const Run& run) {
    return config.accesses[role].counts_points == 0 ? run.strides[role].bytes : run.strides[role].points;
  };
  View view;
  for (int span = 0; span < max_spans; ++span)
    view.span_strides[span] =
        static_cast<unsigned>(stride(span == config.column_span ? problem.loops[0] : problem.spans[span]));
  std::ranges::transform(problem.loops, view.loop_strides, stride);
  if (config.column_span != none) view.loop_strides[0] *= config.lengths[config.column_span];
  return view;
}

PassArguments arguments_of(const PassProblem& problem, const Design& design) {
  const KernelConfig& config = design.config;
  PassArguments arguments{.row = Divisor::of(problem.row)};
  for (const Role role : {source, target, multiplier, places})
    arguments.views[role] = view_of(problem, config, role);
  for (std::size_t i = 0; i < problem.loops.size(); ++i) {
    const Index group = i == 0 && config.column_span != none ? config.lengths[config.column_span] : 1;
    arguments.loops[i] = Divisor::of(divide_up(problem.loops[i].extent, group));
  }
  arguments.tiles = static_cast<unsigned>(design.tiles);
  if (config.column_span != none) arguments.batch_columns = static_cast<int>(problem.loops[0].extent);
  return arguments;
}

}  // namespace

Pass make_pass(const PassProblem& problem, const Design& design) {
  Pass pass{design.config, arguments_of(problem, design)};
  KernelConfig& config = pass.config;
  order_threads(config);
  if (config.step_count > 1) lay_out_shared_memory(config);
  for (RadixStep& step : steps_of(config)) {
    const Digit& digit = config.digits[step.digit];
    if (digit.position > 1)
      step.twiddles = add_twiddles(pass, Index{step.radix} * digit.position, 1, digit.extent, digit.position);
  }
  if (problem.is_split) {
    const Index others = problem.loops[config.column_span == 0 ? 1 : 0].extent;
    config.split_twiddles = add_twiddles(pass, others * config.lengths[1], 0, others, config.lengths[1]);
  }
  if (config.r2r_kind == cosine_2 || config.r2r_kind == sine_2) {
    const Index length = problem.real_span().extent;
    config.r2r_twiddles = add_twiddles(pass, 4 * length, 1, 2, length);
    for (std::complex<double>& twiddle : std::span(pass.twiddles).last(length))
      twiddle *= config.flow == onward ? 2 : 1;  // forward, each point stands for its mirror image too
  }
  return pass;
}

}  // namespace hyfft::fft
