#include "kernels/pme/mesh.hpp"

namespace hyfft::pme {
namespace {

constexpr int shift_of_wide_tiles = 4;
constexpr int shift_of_narrow_tiles = 3;

// The last of the narrow tiles takes the remainder. A remainder of the wide ones that is too thin takes
// points from the tile before it.
void cut_into_tiles(MeshAxis& axis, int shift, int order) {
  axis.shift = shift;
  axis.tiles = shift == shift_of_wide_tiles ? static_cast<int>(divide_up(axis.extent, tile_side))
                                            : std::max(axis.extent >> shift, 1);
  axis.by_tiles = Divisor::of(axis.tiles);
  axis.last_start = std::min((axis.tiles - 1) << shift, (axis.extent - (order - 1)) / 4 * 4);
}

}  // namespace

// An atom is spread once for each tile that it reaches, so wide tiles do less work. But a small grid would
// have too few of them to fill a GPU.
Mesh::Mesh(const MeshShape& shape) : order(shape.order) {
  constexpr int fewest_tiles = 256;
  const Box stored = shape.stored();
  for (int i = 0; i < grid_axes; ++i) {
    MeshAxis& axis = axes[i];
    axis.size = static_cast<int>(shape.size[i]);
    axis.origin = static_cast<int>((stored.lower[i] + axis.size) % axis.size);
    axis.starts = static_cast<int>(shape.starts().extents()[i]);
    axis.extent = static_cast<int>(stored.extents()[i]);
    axis.stride = shape.strides()[i];
    cut_into_tiles(axis, shift_of_wide_tiles, order);
  }
  for (int i = 0; i < grid_axes - 1 && tiles() < fewest_tiles; ++i)
    cut_into_tiles(axes[i], shift_of_narrow_tiles, order);
}

}  // namespace hyfft::pme
