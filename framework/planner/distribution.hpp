// A distribution says which box of the grid each part holds at one point of a transform.
#pragma once

#include <optional>
#include <vector>

#include "framework/planner/block.hpp"
#include "kernels/device/shape.hpp"

namespace hyfft::planner {

/// How the caller's side of a long 1-D transform is distributed: each part holds one range of the line. The
/// four-step split sees the line as the rows of a 2-D grid, along axes 1 and 2.
struct LineRanges {
  int axis = 0;      ///< the long axis of the caller's grid
  int row_axis = 2;  ///< the axis of the 2-D grid along which the line's points are consecutive
  Index row_length = 1;
  std::vector<Block> ranges{};  ///< by part, in the caller's grid; they may start and end within a row

  /// A part's range as up to three boxes of the 2-D grid, in the order of the line: the end of a row, some
  /// whole rows, and the start of a row.
  [[nodiscard]] std::vector<Block> fragments(int part) const;
  /// Converts the strides of the caller's array, which holds a range, to strides along the 2-D grid's axes.
  [[nodiscard]] Coordinates split_strides(const Coordinates& strides) const;
};

struct Distribution {
  Element element = Element::complex32;
  std::vector<Block> boxes{};        ///< by part
  std::optional<LineRanges> line{};  ///< if it is set, each box only bounds the fragments that its part holds

  /// The boxes that a part really holds, none of which is empty. The caller's array starts at the lower
  /// corner of the first.
  [[nodiscard]] std::vector<Block> fragments(int part) const;
  [[nodiscard]] const Block& callers_box(int part) const { return line ? line->ranges[part] : boxes[part]; }
};

Distribution distribution_of(Element element, const LineRanges& line);

}  // namespace hyfft::planner
