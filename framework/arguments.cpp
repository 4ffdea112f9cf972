#include "framework/arguments.hpp"

#include <algorithm>
#include <cstring>

#include "framework/layouts.hpp"
#include "kernels/fail.hpp"

namespace hyfft {
namespace {

void* pointer_at(const detail::Pointers& pointers, std::size_t index) {
  if (pointers.list == nullptr) return const_cast<void*>(pointers.lone);
  void* pointer = nullptr;  // copied, since the list holds pointers of some other type
  std::memcpy(static_cast<void*>(&pointer),
              static_cast<const std::byte*>(pointers.list) + index * sizeof pointer, sizeof pointer);
  return pointer;
}

bool is_same_layout(const Layout& a, const Layout& b) { return is_same_box(a, b) && a.strides == b.strides; }

}  // namespace

Arguments::Arguments(const Placement& placement, const Parts& parts)
    : placement_(placement),
      parts_(parts),
      inputs_(parts.size()),
      outputs_(parts.size()),
      streams_(parts.size()) {}

engine::Call Arguments::check(Side input, const detail::Pointers& inputs, const detail::Pointers& outputs,
                              const detail::Pointers* streams) {
  take_arrays(input, inputs, inputs_);
  take_arrays(other(input), outputs, outputs_);
  check_sharing(input);
  if (streams != nullptr && streams->count != parts_.size()) {
    fail("the call has {} streams, but the plan has {} parts here; give one for each of plan.devices()",
         streams->count, parts_.size());
  }
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    streams_[part] = streams == nullptr ? nullptr : static_cast<Stream>(pointer_at(*streams, part));
  }
  return {inputs_, outputs_, streams_, streams == nullptr};
}

void Arguments::take_arrays(Side side, const detail::Pointers& given, std::vector<void*>& by_part) const {
  const Arrangement& arrays = placement_[side];
  if (given.count != arrays.layouts.size()) {
    fail("the call has {0} {1} arrays, but the plan has {2} {1} layouts here; give one pointer for each",
         given.count, name_of(side), arrays.layouts.size());
  }
  if (given.field != nullptr && !std::ranges::equal(given.field->layouts(), arrays.layouts, is_same_layout)) {
    fail("the {0} was made for other layouts than this plan's; make it with plan.make_{0}()", name_of(side));
  }
  std::ranges::fill(by_part, nullptr);
  for (std::size_t i = 0; i < given.count; ++i) {
    if (arrays.layouts[i].box.volume() == 0) continue;
    const Part& part = *parts_[arrays.parts[i]];
    by_part[part.number()] = pointer_at(given, i);
    const void* pointer = by_part[part.number()];
    if (pointer == nullptr) fail("{} array {} is null, but its box is not empty", name_of(side), i);
    // A GPU loads a complex number as one word.
    const Index alignment =
        size_of(part.device().kind == Device::Kind::cuda ? arrays.element : real_of(arrays.element));
    if (reinterpret_cast<Index>(pointer) % alignment != 0) {
      fail("{} array {} is not aligned to {} bytes, as its elements must be", name_of(side), i, alignment);
    }
    const Part::Scope scope(part);
    if (!part.can_hold(pointer)) {
      fail("{} array {} is not in the memory of {}, where its layout puts it", name_of(side), i,
           name_of(part.device()));
    }
  }
}

void Arguments::check_sharing(Side input) const {
  for (const void* output : outputs_) {
    if (output != nullptr && std::ranges::count(outputs_, output) > 1)
      fail("two parts were given the same output array; each needs its own");
  }
  const auto parts = static_cast<int>(parts_.size());
  for (int from = 0; from < parts; ++from) {
    const auto read = reinterpret_cast<Index>(inputs_[from]);
    const Index read_end = read + placement_[input].bytes_on(from);
    for (int to = 0; to < parts && read != 0; ++to) {
      const auto written = reinterpret_cast<Index>(outputs_[to]);
      if (written == 0) continue;
      if (placement_.task.in_place) {
        if (from == to && read != written) {
          fail("the plan is in place, but part {} has two different arrays; pass the same address twice",
               from);
        }
      } else if (written < read_end && read < written + placement_[other(input)].bytes_on(to)) {
        fail(
            "the input of part {} overlaps the output of part {}; use separate address ranges, or set "
            "Problem::in_place",
            from, to);
      }
    }
  }
}

}  // namespace hyfft
