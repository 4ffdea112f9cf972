#include "kernels/fft/device/tensor_copy.hpp"

#include <algorithm>
#include <utility>

namespace hyfft::fft {
namespace {

using ptx::Integer;

constexpr Index widest_box = 256;  // in words
constexpr Index largest_word = 8;  // in bytes
constexpr Index most_elements = (Index{1} << 31) - 1;
constexpr Phase first_phase{.loads = true};

Index count_words(const PassProblem& problem) {
  return divide_up(problem.element_bytes(source), largest_word);
}

/// If the last tile has fewer batch columns, the tensor's first dimension counts them, so that the copy stops
/// there.
bool is_ragged(const Pass& pass) {
  return pass.problem.count(pass.problem.columns) % pass.design.columns() != 0;
}

Index count_source_bytes(const PassProblem& problem) {
  Index bytes = problem.element_bytes(source);
  for (int dimension = 0; dimension <= rest; ++dimension)
    bytes += (problem.extents[dimension] - 1) * problem.arrays[source].strides[dimension].bytes;
  return bytes;
}

/// How many neighbouring butterflies are contiguous, or 0 unless all such runs are aligned.
Index count_contiguous_butterflies(const Pass& pass) {
  const auto& [problem, design] = pass;
  const auto is_aligned = [](Index bytes) { return bytes % TensorShape::alignment == 0; };
  const int column_digit = design.digits.size() - 1;
  Index run = 1;
  bool can_grow = true;
  DigitList digits = pass.order_threads(first_phase);
  if (is_ragged(pass) && digits[0] != column_digit) return 0;
  for (int digit = 0; digit < design.steps[0].end; ++digit) digits.push_back(digit);
  for (const int digit : digits) {
    if (design.digits[digit].radix == 1) continue;
    const Index stride = pass.stride(digit, source, Side::positions);
    can_grow = can_grow && !design.steps[0].has(digit) && stride == run * problem.element_bytes(source);
    if (!can_grow && !is_aligned(stride)) return 0;
    if (can_grow) run *= design.digits[digit].radix;
    can_grow = can_grow && !is_ragged(pass);
  }
  const bool has_column_groups = design.columns() < problem.count(problem.columns);
  if (has_column_groups && !is_aligned(design.columns() * pass.stride(column_digit, source, Side::positions)))
    return 0;
  const auto is_loop_aligned = [&](int loop) {
    return is_aligned(problem.arrays[source].strides[loop].bytes);
  };
  return std::ranges::all_of(problem.loops, is_loop_aligned) ? run : 0;
}

}  // namespace

int choose_box_width(const Pass& pass) {
  const auto& [problem, design] = pass;
  const bool loads_plainly = problem.flow != Flow::reversed && !problem.real_to_real &&
                             !problem.needs_bluestein && !problem.pads() && !problem.arrays[source].subarrays;
  if (!loads_plainly || design.steps.size() == 1 || problem.arrays[source].remote_share > 0 ||
      count_source_bytes(problem) / problem.element_bytes(source) > most_elements)
    return 0;
  const Index run = count_contiguous_butterflies(pass);
  const Index share = divide_up(design.count_first_butterflies_of_tile(), design.cluster_blocks);
  for (Index width = std::min(run, widest_box / count_words(problem)); width > 0; --width) {
    const bool needs_more_warps = divide_up(round_up(share, width), warp) > divide_up(share, warp);
    if (run % width == 0 && width * problem.element_bytes(source) % TensorShape::alignment == 0 &&
        !needs_more_warps)
      return static_cast<int>(width);
  }
  return 0;
}

TensorShape describe_tensor(const Pass& pass) {
  const auto& [problem, design] = pass;
  const Index words = count_words(problem);
  TensorShape tensor{
      .word_bytes = problem.element_bytes(source) / words,
      .extents = {words * (is_ragged(pass) ? problem.count(problem.columns) : design.box_width)},
      .box = {words * design.box_width}};
  const auto add = [&](Index extent, Index stride, Index in_box) {
    tensor.extents.push_back(extent);
    tensor.strides.push_back(stride);
    tensor.box.push_back(in_box);
  };
  for (int digit = design.steps[0].end - 1; digit >= 0; --digit)
    add(design.digits[digit].radix, pass.stride(digit, source, Side::positions), design.digits[digit].radix);
  add(divide_up(count_source_bytes(problem), TensorShape::alignment), TensorShape::alignment, 1);
  return tensor;
}

TensorCopy::TensorCopy(const Pass& pass, const TileMap& map, ptx::Pointer buffer, ptx::Pointer barrier)
    : pass_(pass), map_(map), buffer_(std::move(buffer)), barrier_(std::move(barrier)) {}

void TensorCopy::prepare() const {
  barrier_.expect(map_.count_own_butterflies(0) *
                  (pass_.design.count_points(0, Side::positions) * pass_.problem.element_bytes(source)));
}

void TensorCopy::copy(const Integer& thread, std::span<const Butterfly> butterflies,
                      const Loader& loader) const {
  const Design& design = pass_.design;
  const ptx::Predicate has_map =
      load_integer(ptx::parameter_at(offsetof(Parameters, has_tensor_map)), 0, 1) == 1;
  when(has_map, [&] {
    // A warp starts its copies one after another, so neighbouring boxes go to different warps.
    const int warps = design.threads / warp;
    const Integer first_box = thread / warp + thread % warp * warps;
    for (int start = 0; start < design.count_butterflies(0) / design.box_width; start += design.threads)
      copy_box(first_box + start);
    barrier_.await();
  });
  when(!has_map, [&] {
    for (const Butterfly& butterfly : butterflies) {
      when(butterfly.is_needed, [&] {
        std::vector<Loading> loads;
        for (const Point& point : map_.list_points(butterfly, 0, Side::positions))
          loads.push_back(loader(point));
        for (Index i = 0; i < std::ssize(loads); ++i)
          store_element(place_of(butterfly, i), pass_.problem.arrays[source].reals, loads[i]());
      });
    }
  });
}

void TensorCopy::copy_box(const Integer& box) const {
  const auto& [problem, design] = pass_;
  const Integer number = box * design.box_width;
  when(number < map_.count_own_butterflies(0), [&] {
    const Butterfly first = map_.locate(first_phase, number);
    const Point point = map_.point_at(first.digits, Side::positions);
    const Index element_bytes = problem.element_bytes(source);
    const Integer column = is_ragged(pass_) ? map_.column_of(first.digits) : 0;
    Integer offset = column * -1;
    for (int dimension = 0; dimension <= rest; ++dimension)
      offset += point.index[dimension] * (problem.arrays[source].strides[dimension].bytes / element_bytes);
    std::vector<Integer> corner(design.steps[0].end + 2);
    corner.front() = column * count_words(problem);
    corner.back() = offset.within(0, most_elements) / (TensorShape::alignment / element_bytes);
    barrier_.copy_box(buffer_ + box * pass_.box_bytes(), ptx::parameter_at(offsetof(Parameters, tensor_map)),
                      corner, design.is_streamed[source]);
  });
}

ptx::Pointer TensorCopy::place_of(const Butterfly& butterfly, Index point) const {
  const Index width = pass_.design.box_width;
  return buffer_ + butterfly.number / width * pass_.box_bytes() +
         (butterfly.number % width + point * width) * pass_.problem.element_bytes(source);
}

Values TensorCopy::read(const Butterfly& butterfly) const {
  Values values;
  for (Index i = 0; i < pass_.design.count_points(0, Side::positions); ++i)
    values.push_back(load_element(place_of(butterfly, i), pass_.problem.arrays[source].reals));
  return values;
}

}  // namespace hyfft::fft
