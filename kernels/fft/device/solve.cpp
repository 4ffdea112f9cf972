#include "kernels/fft/device/solve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "kernels/fft/device/parameters.hpp"
#include "kernels/pme/influence.hpp"
#include "kernels/ptx/synchronization.hpp"

namespace hyfft::fft {
namespace {

using ptx::Integer;
using ptx::Real;

constexpr int moment_slots = 8;
constexpr Index sum_bytes = sizeof(double);

pme::Mode<Real> as_mode(const ptx::Complex& entry) { return {entry.re, entry.im}; }

pme::Lattice<Real> load_lattice(int real_bytes) {
  constexpr int load_bytes = 16;
  const ptx::Pointer start =
      load_pointer(ptx::parameter_at(offsetof(Parameters, lattice)), ptx::Space::global);
  std::vector<Real> words;
  while (words.size() < sizeof(pme::Lattice<float>) / sizeof(float)) {
    const std::vector<Real> more =
        load_reals(start + std::ssize(words) * real_bytes, load_bytes / real_bytes);
    words.insert(words.end(), more.begin(), more.end());
  }
  return {{words[0], words[1], words[2]}, {words[3], words[4]}, words[5], words[6]};
}

}  // namespace

// Setting up a line has a cost, so the longest digit is best. A real pass never does a convolution's
// multiplication, so that digit is not along axis 2.
int find_line_axis(const Pass& pass) {
  const RadixStep& step = pass.design.steps.back();
  const Digit* digits = pass.design.digits.begin();
  return pass.problem.axis_of(
      std::ranges::max_element(digits + step.first, digits + step.end, {}, &Digit::radix)->dimension);
}

struct Solve::Line {
  std::array<Integer, 2> modes;  ///< along the two other axes
  std::array<ptx::Complex, 2> entries;
  std::vector<std::size_t> points{};
};

Index Solve::count_shared_bytes(int threads) { return sum_bytes * moment_slots * threads / warp; }

Solve::Solve(const Pass& pass, ptx::Tables& tables, Loader table)
    : problem_(pass.problem),
      threads_(pass.design.threads),
      line_axis_(find_line_axis(pass)),
      tables_(tables),
      table_(std::move(table)) {
  for (int i = 0; i < pme::moment_count && problem_.sums(); ++i) moments_.emplace_back(ptx::Type::f64);
}

// Points that do not exist get an entry that makes their influence zero.
ptx::Complex Solve::load_mode(const Point& point, int axis) const {
  const Index count = problem_.axis_length(axis);
  const ptx::Pointer table = tables_.add(fmt::format("modes {}", axis), [&] {
    std::vector<std::complex<double>> entries = pme::list_modes(problem_.solve.value(), axis, count);
    entries.emplace_back(1, 0);
    return entries;
  });
  return load_entry(table, minimum(point.mode(problem_, axis), count));
}

Solve::Line Solve::start_line(const Point& point) const {
  return {{point.mode(problem_, 1 - line_axis_), point.mode(problem_, 2)},
          {load_mode(point, 1 - line_axis_), load_mode(point, 2)}};
}

Multiplier Solve::multiplier() const {
  return [this](std::span<const Point> all) {
    const pme::Lattice<Real> lattice = load_lattice(problem_.real_bytes);
    const std::vector<Point> points(all.begin(), all.end());
    std::vector<Line> lines;
    std::vector<Loading> table;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const Line line = start_line(points[i]);
      const auto found = std::ranges::find_if(lines, [&](const Line& other) {
        return std::ranges::equal(line.modes, other.modes, &Integer::is_same_as);
      });
      (found == lines.end() ? lines.emplace_back(line) : *found).points.push_back(i);
      if (table_) table.push_back(table_(points[i]));
    }
    return [=, this](Values& values) {
      for (const Line& line : lines) {
        pme::ModeLine<Real> modes(lattice, as_mode(line.entries[0]), as_mode(line.entries[1]));
        for (const std::size_t i : line.points) {
          const pme::Mode<Real> mode = as_mode(load_mode(points[i], line_axis_));
          const auto vector = modes.at(mode, points[i].mode(problem_, line_axis_).low() == 0);
          const Real influence = table_ ? table[i]().re : modes.influence(mode, vector);
          if (points[i].exists.is_never()) {
            values[i] = {};
            continue;
          }
          modes.count(vector, influence, values[i].re, values[i].im);
          values[i] = values[i] * influence;
        }
        const auto sums = modes.moments();
        for (std::size_t i = 0; i < moments_.size(); ++i) moments_[i].set(moments_[i].get() + sums.values[i]);
      }
    };
  };
}

// In each round a lane hands half of its values to another, which takes 9 shuffles in place of 35.
void Solve::store_sums(const Integer& thread, const Integer& block, const ptx::Pointer& shared) const {
  constexpr Index lanes_per_slot = warp / moment_slots;
  std::vector<Real> values(moment_slots);
  std::ranges::transform(moments_, values.begin(), &ptx::Variable::get);
  for (Index kept = moment_slots / 2; kept > 0; kept /= 2) {
    const ptx::Predicate keeps_upper = thread / (kept * lanes_per_slot) % 2 == 1;
    for (Index i = 0; i < kept; ++i) {
      const Real given = shuffle(select(keeps_upper, values[i], values[i + kept]), kept * lanes_per_slot);
      values[i] = given + select(keeps_upper, values[i + kept], values[i]);
    }
  }
  for (Index distance = lanes_per_slot / 2; distance > 0; distance /= 2)
    values[0] += shuffle(values[0], distance);
  store(shared + thread / lanes_per_slot * sum_bytes, ptx::Type::f64, {values[0].operand()},
        thread % lanes_per_slot == 0);

  ptx::synchronize_block();
  when(thread < pme::moment_count, [&] {
    Real sum = 0;
    for (Index i = 0; i < threads_ / warp; ++i)
      sum += Real(load(shared + (thread + i * moment_slots) * sum_bytes, ptx::Type::f64)[0], ptx::Type::f64);
    const ptx::Pointer of_blocks =
        load_pointer(ptx::parameter_at(offsetof(Parameters, moments_of_blocks)), ptx::Space::global);
    store(of_blocks + (block * pme::moment_count + thread) * sum_bytes, ptx::Type::f64, {sum.operand()});
  });
}

}  // namespace hyfft::fft
