// How a kernel's threads wait: for each other, for the other blocks of their cluster, for asynchronous
// copies, for counters in global memory, and for the kernel before.
#pragma once

#include "kernels/ptx/memory.hpp"

namespace hyfft::ptx {

/// From Hopper on, a kernel may start before the one ahead of it in the stream has ended.
void await_earlier_kernel();

void synchronize_block();

/// The two halves of a barrier across a cluster. With `has_read`, the thread's loads from shared memory end
/// first, so that other blocks may then overwrite it.
void arrive_in_cluster(bool has_read);
void await_cluster();

/// An `mbarrier` in shared memory, which opens once so many bytes have been copied into its block.
class ByteBarrier {
 public:
  static constexpr Index bytes = 8;

  explicit ByteBarrier(Pointer place) : place_(std::move(place)) {}

  /// For the block's first thread. A barrier must separate it from the copies and the waits.
  void expect(const Integer& copied_bytes) const;
  void await() const;

  /// Stores into the shared memory of a block of the cluster, whose barrier counts the bytes.
  void send(const Integer& block, const Pointer& to, const Complex& value) const;

  /// From global memory. The addresses and the bytes must be multiples of 16.
  void copy(const Pointer& to, const Pointer& from, Index count) const;

  /// Has the Tensor Memory Accelerator copy the box at those coordinates of a tensor. `map` is a parameter.
  void copy_box(const Pointer& to, const Pointer& map, const std::vector<Integer>& corner,
                bool is_streamed) const;

 private:
  Pointer place_;
};

/// Adds one to a counter, and returns what it was.
Integer draw_from(const Pointer& counter, Index high);
/// Adds one after all earlier stores, those of threads that it has synchronised with too.
void raise(const Pointer& counter);
void await_count(const Pointer& counter, Index goal);

/// The value in the lane whose number differs in the bits of `mask`. All threads of a warp must take part.
Real shuffle(const Real& in_double, Index mask);

}  // namespace hyfft::ptx
