#include "kernels/device/shape.hpp"

#include <algorithm>
#include <functional>
#include <numbers>

namespace hyfft {
namespace {

bool is_nested(const Nest& axes) {
  const auto breaks = [](const Loop& outer, const Loop& inner) {
    return outer.load_stride % inner.load_stride != 0 || outer.store_stride % inner.store_stride != 0;
  };
  return std::ranges::adjacent_find(axes, breaks) == axes.end();
}

// In place, every row must start at the same byte before and after the transform.
bool rows_stay_put(const TransformShape& shape) {
  const auto stays = [&](const Loop& loop) {
    return loop.extent == 1 ||
           loop.load_stride * size_of(shape.load) == loop.store_stride * size_of(shape.store);
  };
  const bool halves = shape.load != shape.store;
  return stays(shape.batch) && std::all_of(shape.axes.begin(), shape.axes.end() - (halves ? 1 : 0), stays);
}

}  // namespace

std::complex<double> root_of_unity(Index power, Index order) {
  return std::complex<double>(
      std::polar(1.0L, -2 * std::numbers::pi_v<long double> * (power % order) / order));
}

Nest nest_of(const Block& box, const Coordinates& load_strides, const Coordinates& store_strides) {
  Nest nest(dimensions);
  for (int axis = 0; axis < dimensions; ++axis)
    nest[axis] = {box.extent(axis), load_strides[axis], store_strides[axis]};
  return nest;
}

Index volume(const Nest& nest) {
  Index product = 1;
  for (const Loop& loop : nest) product *= loop.extent;
  return product;
}

Index span(const Nest& nest, Index Loop::* stride) {
  Index last = 0;
  for (const Loop& loop : nest) last += (loop.extent - 1) * (loop.*stride);
  return last + 1;
}

Nest simplify(Nest nest) {
  std::erase_if(nest, [](const Loop& loop) { return loop.extent == 1; });
  std::ranges::sort(nest, std::greater{}, &Loop::store_stride);
  Nest merged;
  for (const Loop& inner : nest) {
    if (!merged.empty() && merged.back().load_stride == inner.extent * inner.load_stride &&
        merged.back().store_stride == inner.extent * inner.store_stride) {
      merged.back() = {merged.back().extent * inner.extent, inner.load_stride, inner.store_stride};
    } else {
      merged.push_back(inner);
    }
  }
  return merged;
}

std::optional<TransformShape> as_library_call(TransformShape wanted, const Nest& others) {
  const Nest batch = simplify(others);
  if (batch.size() > 1) return std::nullopt;
  wanted.batch = batch.empty() ? Loop{} : batch.front();

  const bool halves = wanted.load != wanted.store;
  if (halves) {
    Loop& halved = wanted.axes.back();
    if (halved.extent == 1) halved = {};
    if (halved.load_stride != 1 || halved.store_stride != 1) return std::nullopt;
  }
  std::ranges::sort(wanted.axes.begin(), wanted.axes.end() - (halves ? 1 : 0), std::greater{},
                    &Loop::store_stride);
  if (!is_nested(wanted.axes) || (wanted.in_place && !rows_stay_put(wanted))) return std::nullopt;
  return wanted;
}

}  // namespace hyfft
