#include "framework/planner/distribution.hpp"

#include <algorithm>

namespace hyfft::planner {

std::vector<Block> LineRanges::fragments(int part) const {
  const Block& range = ranges[part];
  std::vector<Block> found;
  for (Index next = range.lower[axis]; next < range.upper[axis];) {
    const Index left = range.upper[axis] - next;
    const Index column = next % row_length;
    const Index width = std::min(row_length - column, left);
    const Index rows = width == row_length ? left / row_length : 1;
    const Box box{{0, next / row_length, column}, {1, next / row_length + rows, column + width}};
    found.push_back(swap_with_last(block_of(box, range.extent(batch_axis)), row_axis));
    next += rows * width;
  }
  return found;
}

Coordinates LineRanges::split_strides(const Coordinates& strides) const {
  Coordinates split = strides;
  split[1] = row_length * strides[axis];
  split[2] = strides[axis];
  return swap_with_last(split, row_axis);
}

std::vector<Block> Distribution::fragments(int part) const {
  if (line) return line->fragments(part);
  return boxes[part].empty() ? std::vector<Block>{} : std::vector{boxes[part]};
}

Distribution distribution_of(Element element, const LineRanges& line) {
  Distribution distribution{element, std::vector<Block>(line.ranges.size()), line};
  for (int part = 0; part < std::ssize(distribution.boxes); ++part) {
    for (const Block& fragment : line.fragments(part))
      distribution.boxes[part] = hull(distribution.boxes[part], fragment);
  }
  return distribution;
}

}  // namespace hyfft::planner
