#include "framework/planner/schedule.hpp"

#include <fmt/format.h>

namespace hyfft::planner {

Access Schedule::access(const Region& region, bool writes) const {
  const Array& array = array_of(region);
  Index first = 0;
  Index last = 0;
  for (int axis = 0; axis < dimensions; ++axis) {
    first += (region.box.lower[axis] - array.box.lower[axis]) * array.strides[axis];
    last += (region.box.upper[axis] - 1 - array.box.lower[axis]) * array.strides[axis];
  }
  const Index size = size_of(array.element);
  return {region, array.buffer, array.offset + first * size, array.offset + (last + 1) * size, writes};
}

std::vector<Access> Schedule::accesses(const Step& step) const {
  const bool spoils_loads = !step.operations.empty() && !step.operations.front().keeps_load &&
                            !is_real(array_of(step.loads.front()).element) &&
                            is_real(array_of(step.stores.front()).element);
  std::vector<Access> all;
  all.reserve(step.loads.size() + step.stores.size());
  for (const Region& load : step.loads) all.push_back(access(load, spoils_loads));
  for (const Region& store : step.stores) all.push_back(access(store, true));
  return all;
}

bool Schedule::is_contiguous(const Region& region, const Order& order) const {
  const Coordinates dense = dense_strides(region.box, order);
  for (int axis = 0; axis < dimensions; ++axis) {
    if (region.box.extent(axis) > 1 && array_of(region).strides[axis] != dense[axis]) return false;
  }
  return true;
}

Nest Schedule::nest(const Region& load, const Region& store) const {
  Nest loops;
  for (int axis = 0; axis < dimensions; ++axis) {
    // The extents differ only along a halved axis, whose length is the larger.
    loops.push_back({std::max(load.box.extent(axis), store.box.extent(axis)), array_of(load).strides[axis],
                     array_of(store).strides[axis]});
  }
  return loops;
}

std::optional<TransformShape> Schedule::shape(const Region& load, Transform transform,
                                              const Region& store) const {
  TransformShape wanted{.load = array_of(load).element,
                        .store = array_of(store).element,
                        .direction = transform.direction,
                        .in_place = may_overlap(access(load, false), access(store, true)),
                        .keeps_load = transform.keeps_load};
  const Nest loops = nest(load, store);
  Nest others;
  for (int axis = 0; axis < dimensions; ++axis)
    (transform.axes[axis] ? wanted.axes : others).push_back(loops[axis]);
  return as_library_call(wanted, others);
}

std::string to_string(const Step& step) {
  return fmt::format("{} (stage {}, chunk {})", step.name, step.stage, step.chunk);
}

}  // namespace hyfft::planner
