// The launch parameters of hyfft's own FFT kernel. NVRTC reads this file too.
#pragma once

#include "kernels/fft/device/kernel_config.hpp"
#include "kernels/math/divisor.hpp"
#include "kernels/math/number.hpp"
#include "kernels/math/pme_line.hpp"

namespace hyfft::fft {

constexpr long long max_stride = 0xffffffff;  ///< within a tile or a subarray, in bytes
constexpr int max_subarrays = 64;             ///< of one array

/// An array may be cut into boxes that each have an address of their own, such as peers' buffers. This is one
/// of them.
struct Subarray {
  char* origin = nullptr;    ///< where the grid's corner would be
  unsigned strides[3] = {};  ///< of axes 1 and 2 and of the batch, in bytes
  unsigned is_narrow = 0;    ///< its elements have half the bytes
};

/// An array, as a pass sees it. Strides count bytes, or grid points if `ArrayAccess::counts_points` is set.
struct View {
  char* start = nullptr;
  long long loop_strides[max_loops] = {};
  unsigned span_strides[max_spans] = {};
  /// Where it is cut: each point's subarray is `first_subarray` plus an entry of the table for each axis.
  unsigned first_subarray = 0;
  const unsigned char* subarray_tables[max_spans] = {};
};

/// See `FourStepTwiddle`.
struct TwiddleArguments {
  unsigned length = 0;
  unsigned first = 0;
  Number step{};  ///< 2 / length
};

struct Solving {
  const void* lattice = nullptr;  ///< a `pme::Lattice` of the kernel's precision
  unsigned tables[3] = {};        ///< of the lattice's axes, among the twiddles
  pme::Moments* of_blocks = nullptr;
};

struct PassArguments {
  View views[roles] = {};
  const void* twiddles = nullptr;
  /// The fastest first. Groups of batch columns come first, and then a split axis's other factor.
  Divisor loops[max_loops] = {};
  Divisor row{};  ///< see `KernelConfig::column_wrap_axis`
  unsigned tiles = 0;
  unsigned tiles_ahead = 0;  ///< how many the GPU works on at once, and so how far ahead to prefetch
  int batch_columns = 0;     ///< in all groups together
  Number scale{};
  TwiddleArguments four_step_twiddle{};
  Solving solve{};
};

/// Two passes in one launch. The first hands planes to the second through a ring buffer that stays in the L2
/// cache. Blocks take the first pass's tiles of one plane, then the second's of the plane `lag` before it,
/// and so on.
struct FusedPasses {
  Divisor period{};  ///< tiles of a plane, in both passes together
  Divisor slots{};
  unsigned tiles[2] = {};  ///< of a plane
  unsigned planes = 0;
  unsigned lag = 0;
  long long slot_bytes = 0;
  /// For each plane, how many tiles have stored it in the ring and how many have loaded it; then
  /// `block_counter_of`. All are zero at the launch.
  unsigned* counts = nullptr;
};

/// In bytes, from where a tile's plane would be in a whole array to its slot in a ring.
struct Shifts {
  long long from = 0;
  long long to = 0;
};

/// A kernel takes no more subarrays than it needs. They come last, so that the host can fill in the largest
/// of these structs and pass it to any kernel.
template <int Subarrays>
struct Parameters {
  PassArguments passes[2] = {};
  FusedPasses fused{};
  Subarray subarrays[Subarrays] = {};
};

}  // namespace hyfft::fft
