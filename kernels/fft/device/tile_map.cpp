#include "kernels/fft/device/tile_map.hpp"

namespace hyfft::fft {
namespace {

using ptx::Integer;

/// Takes the fastest digit off a number.
Integer take_digit(Integer& number, Index extent) {
  const Integer digit = number % extent;
  number = number / extent;
  return digit;
}

void set_indices(Point& point, const PassProblem& problem, const std::vector<int>& of_dimensions,
                 Integer number) {
  for (const int dimension : of_dimensions) {
    point.index[dimension] =
        dimension == of_dimensions.back() ? number : take_digit(number, problem.extents[dimension]);
  }
}

}  // namespace

TileMap::TileMap(const Pass& pass, const Integer& block) : pass_(pass) {
  const PassProblem& problem = pass.problem;
  Integer number = block;
  rank_ = take_digit(number, pass.design.cluster_blocks);
  const int columns = pass.design.columns();
  first_column_ = take_digit(number, divide_up(problem.count(problem.columns), columns)) * columns;
  set_indices(corner_, problem, problem.loops, number);
}

Integer TileMap::count_own_butterflies(int step) const {
  const Design& design = pass_.design;
  const int count = design.count_butterflies(step);
  if (step == 0) {
    const Integer left = design.count_first_butterflies_of_tile() - rank_ * count;
    return minimum(count, select(left < 0, 0, left));
  }
  const int share = design.extent_in_block(0);
  return minimum(share, design.digits[0].extent - rank_ * share) * (count / share);
}

Butterfly TileMap::locate(const Phase& phase, const Integer& number) const {
  const Design& design = pass_.design;
  const int count = design.count_butterflies(phase.step);
  Butterfly butterfly{number.within(0, count - 1), Digits(design.digits.size()), number < count};
  Integer left = butterfly.number;
  if (phase.step == 0) {
    const int in_tile = design.count_first_butterflies_of_tile();
    left += rank_ * count;
    butterfly.is_needed = butterfly.is_needed & (left < in_tile);
    left = left.within(0, in_tile - 1);
  }
  for (const int digit : pass_.order_threads(phase))
    butterfly.digits[digit] = take_digit(left, design.extent_in_block(digit));
  if (phase.step > 0) {
    const Integer first = butterfly.digits[0] + rank_ * design.extent_in_block(0);
    butterfly.is_needed = butterfly.is_needed & (first < design.digits[0].extent);
    butterfly.digits[0] = first.within(0, design.digits[0].extent - 1);
  }
  if (design.cluster_blocks == 1) {
    const PassProblem& problem = pass_.problem;
    butterfly.is_needed =
        butterfly.is_needed & (column_of(butterfly.digits) < problem.count(problem.columns));
  }
  return butterfly;
}

Digits TileMap::digits_of(const Butterfly& butterfly, int step, Side side, Integer point) const {
  const Design& design = pass_.design;
  Digits digits = butterfly.digits;
  for (int i = design.steps[step].end - 1; i >= design.steps[step].first; --i)
    digits[i] = take_digit(point, side == Side::positions ? design.digits[i].radix : design.digits[i].extent);
  return digits;
}

std::vector<Digits> TileMap::spread(const Butterfly& butterfly, int step, Side side) const {
  std::vector<Digits> all(pass_.design.count_points(step, side));
  for (Index i = 0; i < std::ssize(all); ++i) all[i] = digits_of(butterfly, step, side, i);
  return all;
}

std::vector<Point> TileMap::list_points(const Butterfly& butterfly, int step, Side side) const {
  std::vector<Point> points;
  for (const Digits& digits : spread(butterfly, step, side)) points.push_back(point_at(digits, side));
  return points;
}

Point TileMap::point_at(const Digits& digits, Side side) const {
  const auto& [problem, design] = pass_;
  Point point = corner_;
  const Index columns = problem.count(problem.columns);
  Integer column = column_of(digits);
  if (design.cluster_blocks == 1) column = column.within(0, columns - 1);
  point.exists = column < columns;
  set_indices(point, problem, problem.columns, column);
  for (int i = 0; i + 1 < design.digits.size(); ++i) {
    const Digit& digit = design.digits[i];
    point.index[digit.dimension] += digits[i] * (side == Side::positions ? digit.position : digit.frequency);
  }
  if (problem.halved != none)
    point.lacks_mirror = (digits[0] >= 1) & (digits[0] < (design.digits[0].radix + 1) / 2);
  return point;
}

Integer TileMap::column_of(const Digits& digits) const { return first_column_ + digits.back(); }

Integer TileMap::position_below(int digit, const Digits& digits) const {
  const Design& design = pass_.design;
  Integer position = 0;
  for (int later = digit + 1; design.digits[later].dimension == design.digits[digit].dimension; ++later)
    position += digits[later] * design.digits[later].position;
  return position;
}

Integer TileMap::slot_of(const Digits& digits, const Integer& owner) const {
  const Design& design = pass_.design;
  Integer slot = owner * (-design.extent_in_block(0) * Index{design.digits[0].shared});
  for (int digit = 0; digit < design.digits.size(); ++digit)
    slot += digits[digit] * design.digits[digit].shared;
  return slot;
}

Integer TileMap::number_in_tile(const Digits& digits, const Phase& phase) const {
  Integer number = 0;
  Index weight = 1;
  for (const int digit : pass_.order_threads(phase)) {
    number += digits[digit] * weight;
    weight *= pass_.design.digits[digit].extent;
  }
  return number;
}

}  // namespace hyfft::fft
