// Loads a block's points by the Tensor Memory Accelerator. Plain loads would wait in the same queue as the
// other blocks' accesses to shared memory, and hold those up.
//
// A box has all points of some neighbouring butterflies. The tensor's last dimension has a stride of 16 bytes
// and overlaps the others, so its coordinate moves a box to wherever those butterflies start.
#pragma once

#include "kernels/fft/device/parameters.hpp"
#include "kernels/fft/device/tile_map.hpp"
#include "kernels/ptx/synchronization.hpp"

namespace hyfft::fft {

/// The best `Design::box_width`, or 0 if the source cannot be described as a tensor.
int choose_box_width(const Pass& pass);

TensorShape describe_tensor(const Pass& pass);

class TensorCopy {
 public:
  TensorCopy(const Pass& pass, const TileMap& map, ptx::Pointer buffer, ptx::Pointer barrier);

  /// For one thread. A barrier must separate it from `copy`.
  void prepare() const;

  /// Returns once the butterflies' points are in the buffer. If the source is misaligned, `loader` brings
  /// them.
  void copy(const ptx::Integer& thread, std::span<const Butterfly> butterflies, const Loader& loader) const;

  [[nodiscard]] Values read(const Butterfly& butterfly) const;

 private:
  void copy_box(const ptx::Integer& box) const;
  [[nodiscard]] ptx::Pointer place_of(const Butterfly& butterfly, Index point) const;

  const Pass& pass_;
  const TileMap& map_;
  ptx::Pointer buffer_;
  ptx::ByteBarrier barrier_;
};

}  // namespace hyfft::fft
