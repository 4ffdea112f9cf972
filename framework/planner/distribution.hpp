// The grid spread over all parts.
#pragma once

#include <optional>
#include <vector>

#include "framework/planner/block.hpp"
#include "kernels/device/shape.hpp"

namespace hyfft::planner {

/// The caller's side of a long transform: a line, of which the grid's axes 1 and 2 make rows.
struct LineRanges {
  int axis = 0;      ///< of the caller's grid
  int row_axis = 2;  ///< of the folded grid, along which the line's points follow each other
  Index row_length = 1;
  std::vector<Block> ranges{};  ///< by part, in the caller's grid. They start and end anywhere in a row

  /// A part's range in the folded grid, in the line's order: the rest of a row, whole rows, the start of a
  /// row.
  [[nodiscard]] std::vector<Block> fragments(int part) const;
  /// From the strides of an array that holds a range.
  [[nodiscard]] Coordinates split_strides(const Coordinates& strides) const;
};

struct Distribution {
  Element element = Element::complex32;
  std::vector<Block> boxes{};        ///< by part
  std::optional<LineRanges> line{};  ///< with one, each box is only the hull of what its part holds

  /// The boxes that a part holds, none of them empty. A caller's array starts at the corner of the first.
  [[nodiscard]] std::vector<Block> fragments(int part) const;
  [[nodiscard]] const Block& callers_box(int part) const { return line ? line->ranges[part] : boxes[part]; }
};

Distribution distribution_of(Element element, const LineRanges& line);

}  // namespace hyfft::planner
