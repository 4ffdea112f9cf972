#include "kernels/fft/device/array.hpp"

#include <algorithm>
#include <utility>

#include "kernels/fft/device/narrow.hpp"

namespace hyfft::fft {

using ptx::Integer;

Array::Array(const PassProblem& problem, Role role, ptx::Pointer start, ptx::Pointer origins,
             ptx::Tables& tables)
    : problem_(problem),
      addressing_(problem.arrays[role]),
      start_(std::move(start)),
      origins_(std::move(origins)),
      tables_(tables) {}

Array::Place Array::find(const Point& point) const {
  if (addressing_.subarrays) return find_in_subarray(point);
  ptx::Pointer address = start_;
  for (int dimension = 0; dimension <= rest; ++dimension)
    address.offset += point.index[dimension] * addressing_.strides[dimension].bytes;
  return {address, false};
}

// Most of these look-ups cost nothing. A butterfly's point often lies in the same subarray for all threads,
// and the subarrays often have the same strides.
Array::Place Array::find_in_subarray(const Point& point) const {
  std::array<Integer, dimensions> in_grid{};
  for (int dimension = 0; dimension <= rest; ++dimension)
    in_grid[problem_.axis_of(dimension)] += point.index[dimension] * addressing_.strides[dimension].points;

  const SubarrayGrid& grid = *addressing_.subarrays;
  Integer number = 0;
  for (int axis = grid_axes - 1; axis >= 0; --axis) {
    const std::vector<Index>& cells = grid.cells[axis];
    if (!cells.empty()) number = number * (cells.back() + 1) + tables_.look_up(cells, in_grid[axis]);
  }
  const auto look_up = [&](auto property) {
    std::vector<Index> entries(grid.list.size());
    std::ranges::transform(grid.list, entries.begin(), property);
    return tables_.look_up(entries, number);
  };
  ptx::Pointer address = load_pointer(origins_ + number * Index{sizeof(void*)}, start_.space);
  for (int axis = dimensions - 1; axis >= 0; --axis)
    address = address.advanced(in_grid[axis], look_up([&](const auto& it) { return it.strides[axis]; }));
  return {address, look_up([](const auto& it) { return it.is_narrow ? 1 : 0; }) == 1};
}

Loader Array::loader() const {
  return [*this](const Point& point) -> Loading {
    if (point.exists.is_never()) return [] { return ptx::Complex(); };
    const Place place = find(point);
    const ptx::Complex exact =
        load_element(place.address, addressing_.reals, point.exists & !place.is_narrow);
    if (place.is_narrow.is_never()) return [value = exact] { return value; };
    const Loading narrow = load_narrow(place.address, addressing_.reals, point.exists & place.is_narrow);
    return [=] { return select(place.is_narrow, narrow(), exact); };
  };
}

Storer Array::storer() const {
  return [*this](const Point& point, const ptx::Complex& value) {
    if (point.exists.is_never()) return;
    const Place place = find(point);
    store_element(place.address, addressing_.reals, value, point.exists & !place.is_narrow);
    if (!place.is_narrow.is_never()) store_narrow(place.address, value, point.exists & place.is_narrow);
  };
}

Loader Array::prefetcher() const {
  return [*this](const Point& point) {
    prefetch(find(point).address, point.exists);
    return Loading();
  };
}

}  // namespace hyfft::fft
