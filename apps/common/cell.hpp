// The geometry of a periodic cell.
#pragma once

#include <array>
#include <cmath>

namespace app {

using Vector = std::array<double, 3>;

/// Its rows are its edges, as in `hyfft::Ewald`.
using Cell = std::array<Vector, 3>;

inline double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

inline Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

inline double volume_of(const Cell& cell) { return std::abs(dot(cell[0], cross(cell[1], cell[2]))); }

/// The reciprocal vectors, without the factor 2 pi: a row times a position is the fractional coordinate along
/// that row's edge.
inline Cell reciprocal_of(const Cell& cell) {
  Cell rows{cross(cell[1], cell[2]), cross(cell[2], cell[0]), cross(cell[0], cell[1])};
  const double determinant = dot(cell[0], rows[0]);
  for (Vector& row : rows) row = {row[0] / determinant, row[1] / determinant, row[2] / determinant};
  return rows;
}

}  // namespace app
