// Runs the PTX that hyfft writes, on the host. Each warp runs until it has to wait, so a missing wait gives a
// wrong result. Shared memory starts as NaN. A misaligned access, one outside shared memory and a deadlock
// all throw.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <hyfft/types.hpp>
#include <span>

#include "tests/emulator/program.hpp"

namespace hyfft::test::emulator {

struct Grid {
  Index blocks = 0;
  int threads = 0;
  Index shared_bytes = 0;
};

void run(const Program& program, const Grid& grid, const void* parameters);

/// Fills the 128 bytes of a tensor map. Throws where the driver would refuse the tensor.
void encode_tensor_map(void* map, const void* start, Index word_bytes, std::span<const Index> extents,
                       std::span<const Index> strides, std::span<const Index> box);

/// If a test sets it, it hears of each load and store of data in global memory: the addresses of one warp,
/// and the bytes at each.
inline std::function<void(std::span<const std::byte* const>, Index)> observe_request;

}  // namespace hyfft::test::emulator
