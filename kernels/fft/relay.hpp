// What each block of a relay does, and what it waits for.
#pragma once

#include "kernels/fft/parameters.hpp"

namespace hyfft::fft {

/// A block waits only for blocks with lower numbers, which a GPU starts first.
struct Leg {
  bool exists = false;
  int pass = 0;
  unsigned tile = 0;
  Shifts shifts{};

  const unsigned* awaited = nullptr;  ///< null, or a count that must reach `goal` before the ring is touched
  unsigned goal = 0;
  unsigned* count = nullptr;  ///< to be raised once the block is done with the ring
};

inline Leg leg_of(const Relay& relay, unsigned block) {
  const unsigned place = relay.period.divide(block);
  const bool fills = place < relay.tiles[0];
  const unsigned plane = fills ? block : block - relay.lag;
  if (plane >= relay.planes) return {};

  unsigned lap = plane;
  relay.slots.divide(lap);
  const long long shift = -relay.slot_bytes * (lap * relay.slots.value);
  unsigned* filled = relay.counts + plane;
  unsigned* drained = filled + relay.planes;
  if (!fills)
    return {true,           1,      plane * relay.tiles[1] + place - relay.tiles[0], {shift, 0}, filled,
            relay.tiles[0], drained};
  return {true,
          0,
          plane * relay.tiles[0] + place,
          {0, shift},
          lap == 0 ? nullptr : drained - relay.slots.value,
          relay.tiles[1],
          filled};
}

}  // namespace hyfft::fft
