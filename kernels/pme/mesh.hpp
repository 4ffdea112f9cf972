// A part's array of the PME grid, cut into tiles. One thread block of a GPU, or one thread of the host,
// spreads on a tile or gathers from it. A tile has at least `order - 1` points along each axis, so a stencil
// reaches no further than into the next tile.
#pragma once

#include "kernels/device/mesh.hpp"
#include "kernels/math/divisor.hpp"

namespace hyfft::pme {

constexpr int tile_side = 16;  // at most
constexpr int tile_points = tile_side * tile_side * tile_side;

/// Points are counted from the array's first. After the last tile comes the first, though stencils get there
/// only along an axis with no ghost cells.
struct MeshAxis {
  int size;    ///< of the grid
  int origin;  ///< the grid's point at which the array starts, from 0 to `size - 1`
  int starts;  ///< how many points a stencil may start at
  int extent;
  Index stride;

  int tiles;
  Divisor by_tiles;
  int shift;  ///< each tile but the last starts at its number times 2 to this power
  int last_start;

  [[nodiscard]] HYFFT_ANYWHERE int tile_of(int point) const {
    return point >= last_start ? tiles - 1 : point >> shift;
  }
  [[nodiscard]] HYFFT_ANYWHERE int start_of(int tile) const {
    const int start = tile << shift;
    return start < last_start ? start : last_start;
  }
  [[nodiscard]] HYFFT_ANYWHERE int extent_of(int tile) const {
    const int start = start_of(tile);
    const int next = start_of(tile + 1);
    return (next > start ? next : extent) - start;
  }
  [[nodiscard]] HYFFT_ANYWHERE int tile_before(int tile) const { return (tile == 0 ? tiles : tile) - 1; }

  /// The offset of a point, which may lie less than one extent beyond the array's end.
  [[nodiscard]] HYFFT_ANYWHERE Index offset_of(int point) const {
    return (point < extent ? point : point - extent) * stride;
  }
};

struct MeshTile {
  int numbers[grid_axes];
  int lower[grid_axes];  ///< multiples of four
  int extents[grid_axes];
};

struct Mesh {
  explicit Mesh(const MeshShape& shape);

  [[nodiscard]] HYFFT_ANYWHERE int tiles() const { return axes[0].tiles * axes[1].tiles * axes[2].tiles; }

  [[nodiscard]] HYFFT_ANYWHERE MeshTile tile(int number) const {
    MeshTile tile{};
    HYFFT_UNROLL(grid_axes)
    for (int axis = grid_axes - 1; axis >= 0; --axis) {
      const auto [rest, along_axis] = axes[axis].by_tiles.divide(number);
      tile.numbers[axis] = static_cast<int>(along_axis);
      tile.lower[axis] = axes[axis].start_of(tile.numbers[axis]);
      tile.extents[axis] = axes[axis].extent_of(tile.numbers[axis]);
      number = static_cast<int>(rest);
    }
    return tile;
  }

  MeshAxis axes[grid_axes]{};
  int order;
};

}  // namespace hyfft::pme
