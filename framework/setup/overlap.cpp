#include "framework/setup/overlap.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <span>

#include "framework/planner/block.hpp"

namespace hyfft {
namespace {

/// Stands for any of the offsets 0, `stride`, ..., `most * stride`, in bytes.
struct Term {
  Index stride = 0;
  Index most = 0;
};

// Whether the terms, largest stride first, can add up to `sum`.
bool can_reach(std::span<const Term> terms, Index sum) {
  if (terms.empty()) return sum == 0;
  const Term first = terms.front();
  Index rest = 0;
  for (const Term& term : terms.subspan(1)) rest += term.stride * term.most;
  for (Index count = std::min(first.most, sum / first.stride); count >= 0; --count) {
    const Index left = sum - count * first.stride;
    if (left > rest) break;
    if (can_reach(terms.subspan(1), left)) return true;
  }
  return false;
}

}  // namespace

// A common byte lies a sum of `a`'s strides after the first byte of `a`, and a sum of `b`'s before the last
// byte of `b`. So there is one if the strides of both can add up to the distance between those two bytes.
bool share_memory(const Placed& a, const Placed& b) {
  std::array<Term, 2 * (batch_axis + 1) + 1> room{};
  std::span<Term> terms = std::span(room).first(0);
  Index distance = reinterpret_cast<Index>(b.pointer) - reinterpret_cast<Index>(a.pointer);
  for (const Placed* array : {&a, &b}) {
    const auto add = [&](Index stride, Index most) {
      const auto known = std::ranges::find(terms, stride, &Term::stride) - terms.begin();
      if (known == std::ssize(terms)) terms = std::span(room).first(known + 1);
      terms[known] = {stride, terms[known].most + most};
      if (array == &b) distance += stride * most;
    };
    const Block box = planner::block_of(array->layout.box, array->batch);
    const Coordinates strides = planner::strides_of(array->layout);
    add(1, array->element_bytes - 1);
    for (int axis = 0; axis <= batch_axis; ++axis) {
      if (box.extent(axis) > 1) add(strides[axis] * array->element_bytes, box.extent(axis) - 1);
    }
  }
  std::ranges::sort(terms, std::greater{}, &Term::stride);
  return distance >= 0 && can_reach(terms, distance);
}

}  // namespace hyfft
