#include "kernels/fft/device/exchange.hpp"

#include <utility>

namespace hyfft::fft {

using ptx::Integer;

Exchange::Exchange(const Pass& pass, const TileMap& map, ptx::Pointer buffer, ptx::Pointer barriers)
    : pass_(pass), map_(map), buffer_(std::move(buffer)), barriers_(std::move(barriers)) {}

ptx::ByteBarrier Exchange::barrier_of(const Phase& receiving) const {
  return ptx::ByteBarrier(barriers_ + receiving.step * ptx::ByteBarrier::bytes);
}

ptx::Pointer Exchange::place_of(const Integer& slot) const {
  return buffer_ + slot * (2 * Index{pass_.problem.real_bytes});
}

// Each point of the first step's butterflies has a row, in which they lie in the order of that step's
// threads.
Integer Exchange::dense_slot(const Digits& digits, const Integer& first_owner, const Integer& number,
                             Index row) const {
  const Design& design = pass_.design;
  Integer point = digits[0] - first_owner * design.extent_in_block(0);
  for (int digit = 1; digit < design.steps[0].end; ++digit)
    point = point * design.digits[digit].extent + digits[digit];
  return point * row + number;
}

Integer Exchange::slot_after_crossing(const Digits& digits, const Integer& owner) const {
  if (!pass_.design.crosses_densely) return map_.slot_of(digits, owner);
  return dense_slot(digits, owner, map_.number_in_tile(digits, {.loads = true}),
                    pass_.design.count_first_butterflies_of_tile());
}

void Exchange::prepare(const Phase& receiving) const {
  const Index points = pass_.design.count_points(receiving.step, Side::frequencies);
  barrier_of(receiving).expect(map_.count_own_butterflies(receiving.step) *
                               (points * 2 * pass_.problem.real_bytes));
}

void Exchange::write(const Phase& phase, const Phase& next, const Butterfly& butterfly,
                     const Values& values) const {
  const Design& design = pass_.design;
  for (auto value = values.begin();
       const Digits& digits : map_.spread(butterfly, phase.step, Side::frequencies)) {
    if (!phase.sends) {
      store_element(place_of(map_.slot_of(digits, map_.rank())), 2, *value++);
    } else if (next.step > 0) {
      const Integer owner = digits[0] / design.extent_in_block(0);
      barrier_of(next).send(owner, place_of(slot_after_crossing(digits, owner)), *value++);
    } else {
      const Integer number = map_.number_in_tile(digits, next);
      const Index share = design.count_butterflies(0);
      barrier_of(next).send(number / share, place_of(dense_slot(digits, 0, number % share, share)), *value++);
    }
  }
}

void Exchange::await(const Phase& phase) const {
  if (phase.receives) {
    barrier_of(phase).await();
  } else {
    ptx::synchronize_block();
  }
}

Values Exchange::read(const Phase& phase, const Butterfly& butterfly) const {
  Values values;
  for (const Digits& digits : map_.spread(butterfly, phase.step, Side::frequencies)) {
    Integer slot = map_.slot_of(digits, map_.rank());
    if (phase.receives) {
      slot = phase.step > 0 ? slot_after_crossing(digits, map_.rank())
                            : dense_slot(digits, 0, butterfly.number, pass_.design.count_butterflies(0));
    }
    values.push_back(load_element(place_of(slot), 2));
  }
  return values;
}

}  // namespace hyfft::fft
