#include "kernels/host/cache_block.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "kernels/host/kernels.hpp"

namespace hyfft::host {
namespace {

// For these lengths, FFTW's estimate would choose a real kernel that has no vector instructions.
bool is_better_as_pairs(Index length) {
  return length >= 32 && length <= 128 && std::has_single_bit(static_cast<unsigned>(length));
}

}  // namespace

// FFTW's estimated plans are good if they go out of place and store contiguous lines. So a transform of
// columns transposes the cache block, and a plane whose columns are transformed first ends in the layout in
// which it began.
CacheBlock::CacheBlock(const StepShape& step, int axis, int across, Index width)
    : axis_(axis), across_(across) {
  StepShape cache_block = step;
  cache_block.size.fill(1);
  cache_block.size[axis] = step.size[axis];
  cache_block.size[across] = width;

  const bool as_pairs = step.halves() && is_better_as_pairs(step.size[axis]);
  const int along_modes = as_pairs ? across : axis;  // contiguous on the complex side of a real transform
  const Coordinates& strides = step.load.largest().strides;
  int contiguous = step.halves() || strides[axis] < strides[across] ? axis : across;

  std::vector<int> axes{axis};
  if (step.axes[across]) {
    axes.push_back(across);
    if (contiguous == axis && !is_real(step.load.element)) std::swap(axes[0], axes[1]);
  } else if (is_real(step.store.element)) {
    contiguous = along_modes;
  }

  Element from = step.load.element;
  before_ = after_ = lay_out(cache_block, from, contiguous);
  for (const int next : axes) {
    const Element to = step.is_halved(next) ? step.store.element : from;
    const bool borders_real = step.halves() && next == axes.front() && !is_real(to);
    const Piece load = std::exchange(after_, lay_out(cache_block, to, borders_real ? along_modes : next));
    const int lines = other_than(next);
    const TransformShape shape{.load = from,
                               .store = to,
                               .direction = step.direction,
                               .axes = {{cache_block.size[next], load.strides[next], after_.strides[next]}},
                               .batch = {load.box.extent(lines), load.strides[lines], after_.strides[lines]}};
    transforms_.push_back(from != to && as_pairs ? make_real_as_pairs(shape) : make_transform(shape));
    from = to;
  }
}

// Rows take an odd number of cache lines, so that a column uses all of the cache's sets.
Piece CacheBlock::lay_out(const StepShape& cache_block, Element element, int contiguous) {
  constexpr Index cache_line = 64;
  Piece piece{is_real(element) ? Block{{}, cache_block.size} : cache_block.spectrum()};
  const Index row_bytes =
      (divide_up(piece.box.extent(contiguous) * size_of(element), cache_line) | 1) * cache_line;
  piece.strides[contiguous] = 1;
  piece.strides[other_than(contiguous)] = row_bytes / size_of(element);
  bytes_ = std::max(bytes_, row_bytes * piece.box.extent(other_than(contiguous)));
  return piece;
}

void CacheBlock::transform(Operands& buffers) const {
  for (const std::unique_ptr<Kernel>& transform : transforms_) {
    transform->run(nullptr, buffers);
    std::swap(buffers.loads[0], buffers.stores[0]);
  }
}

}  // namespace hyfft::host
