#include "kernels/compose/sequence.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "kernels/device/shape.hpp"

namespace hyfft {

Sequence::Place Sequence::reserve(Index bytes) {
  constexpr Index alignment = 256;
  const Place place = unreserved();
  reserved_bytes_ += round_up(bytes, alignment);
  return place;
}

void Sequence::add(std::unique_ptr<Kernel> kernel, std::vector<Place> loads, std::vector<Place> stores) {
  children_bytes_ = std::max(children_bytes_, kernel->scratch_bytes());
  Operands operands{std::vector<Address>(loads.size()), std::vector<Address>(stores.size())};
  children_.push_back({std::move(kernel), std::move(loads), std::move(stores), std::move(operands)});
}

std::string Sequence::name() const {
  std::vector<std::string> names(children_.size());
  std::ranges::transform(children_, names.begin(), [](const Child& child) { return child.kernel->name(); });
  const bool repeats = names.size() > 2 && std::ranges::count(names, names[0]) == std::ssize(names);
  return repeats ? fmt::format("{} times ({})", names.size(), names[0])
                 : fmt::to_string(fmt::join(names, " + "));
}

void Sequence::run(LaunchTarget target, const Operands& operands) {
  const auto address_of = [&](const Place& place) {
    if (place.base == Place::Base::scratch) return operands.scratch + place.offset;
    return (place.base == Place::Base::load ? operands.loads : operands.stores)[place.index] + place.offset;
  };
  for (Child& child : children_) {
    std::ranges::transform(child.loads, child.operands.loads.begin(), address_of);
    std::ranges::transform(child.stores, child.operands.stores.begin(), address_of);
    child.operands.scratch = operands.scratch + reserved_bytes_;
    child.operands.cell = operands.cell;
    child.operands.sums = operands.sums;
    child.kernel->run(target, child.operands);
  }
}

}  // namespace hyfft
