// Hands a tile's values from one phase to the next through shared memory. Within a block they stay in place.
// Next to the first step they cross the cluster, by asynchronous stores whose bytes the receiver counts.
#pragma once

#include "kernels/fft/device/tile_map.hpp"
#include "kernels/ptx/synchronization.hpp"

namespace hyfft::fft {

class Exchange {
 public:
  /// There is a barrier for each direction in which values cross.
  static constexpr Index barrier_bytes = 2 * ptx::ByteBarrier::bytes;

  Exchange(const Pass& pass, const TileMap& map, ptx::Pointer buffer, ptx::Pointer barriers);

  /// For one thread, before it first arrives at the cluster's barrier.
  void prepare(const Phase& receiving) const;

  /// The phase after `phase` is `next`. If it sends, the other blocks must be done with their buffers.
  void write(const Phase& phase, const Phase& next, const Butterfly& butterfly, const Values& values) const;
  /// All threads call it before they read.
  void await(const Phase& phase) const;
  [[nodiscard]] Values read(const Phase& phase, const Butterfly& butterfly) const;

 private:
  [[nodiscard]] ptx::ByteBarrier barrier_of(const Phase& receiving) const;
  [[nodiscard]] ptx::Pointer place_of(const ptx::Integer& slot) const;
  [[nodiscard]] ptx::Integer dense_slot(const Digits& digits, const ptx::Integer& first_owner,
                                        const ptx::Integer& number, Index row) const;
  [[nodiscard]] ptx::Integer slot_after_crossing(const Digits& digits, const ptx::Integer& owner) const;

  const Pass& pass_;
  const TileMap& map_;
  ptx::Pointer buffer_;
  ptx::Pointer barriers_;
};

}  // namespace hyfft::fft
