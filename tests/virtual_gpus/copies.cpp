#include "tests/virtual_gpus/copies.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#include "tests/virtual_gpus/captures.hpp"
#include "tests/virtual_gpus/memory.hpp"
#include "tests/virtual_gpus/rules.hpp"
#include "tests/virtual_gpus/streams.hpp"

namespace virtual_gpus {
namespace {

bool is_pageable(const void* pointer) {
  return !is_device_address(pointer) && find_allocation(pointer) == nullptr;
}

/// One side of a copy, which is checked when the copy is enqueued and again when it runs.
class Range {
 public:
  Range(const void* pointer, std::size_t bytes)
      : pointer_(pointer), is_pageable_(bytes == 0 || is_pageable(pointer)) {
    require(is_pageable_ || (allocation() != nullptr && allocation()->holds(pointer, bytes)),
            cudaErrorInvalidValue);
  }

  [[nodiscard]] const Allocation* allocation() const { return find_allocation(pointer_); }
  [[nodiscard]] std::byte* data() const {
    enforce(is_pageable_ || allocation() != nullptr, "a copy touches memory that was freed before it ran");
    return host_address_of(pointer_);
  }

 private:
  const void* pointer_;
  bool is_pageable_;
};

bool is_garbled(const Allocation* from, const Allocation* to) {
  if (from == nullptr || to == nullptr || !from->pages || !to->pages) return false;
  const bool takes_link = from->kind == MemoryKind::imported || to->kind == MemoryKind::imported ||
                          from->context->peers.contains(to->context) ||
                          to->context->peers.contains(from->context);
  return takes_link && machine().garbles(from->gpu, to->gpu);
}

// CUDA reads pageable memory before it returns, and waits for a copy that writes it.
void enqueue_copy(Stream& stream, void* to, const void* from, std::size_t bytes) {
  if (!stream.capture && is_pageable(from) && !is_pageable(to)) {
    const auto* first = static_cast<const std::byte*>(from);
    auto staged = std::make_shared<const std::vector<std::byte>>(first, first + bytes);
    Operation copy = make_copy(*stream.context, to, staged->data(), bytes);
    copy.work = [staged, work = std::move(copy.work)] { return work(); };
    enqueue(stream, std::move(copy));
    return;
  }
  enqueue(stream, make_copy(*stream.context, to, from, bytes));
  if (!stream.capture && is_pageable(to)) synchronize(stream.last);
}

}  // namespace

Operation make_copy(const Context& context, void* to, const void* from, std::size_t bytes) {
  const auto distance = std::abs(std::bit_cast<std::intptr_t>(to) - std::bit_cast<std::intptr_t>(from));
  enforce(std::cmp_greater_equal(distance, bytes), "the two sides of a copy overlap");
  return {&context, "a copy", done_at_once([target = Range(to, bytes), source = Range(from, bytes), bytes] {
            if (bytes == 0) return;
            std::memcpy(target.data(), source.data(), bytes);
            if (is_garbled(source.allocation(), target.allocation()))
              target.data()[bytes / 2] ^= std::byte{0x40};
          })};
}

Operation make_memset(const Context& context, void* to, int value, std::size_t bytes) {
  require(bytes == 0 || !is_pageable(to), cudaErrorInvalidValue);
  return {&context, "a memset", done_at_once([target = Range(to, bytes), value, bytes] {
            if (bytes > 0) std::memset(target.data(), value, bytes);
          })};
}

}  // namespace virtual_gpus

using namespace virtual_gpus;

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  return runtime_call([&] { enqueue_copy(*find_stream(stream), to, from, bytes); });
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                              std::size_t width, std::size_t height, cudaMemcpyKind /*kind*/,
                              cudaStream_t handle) {
  return runtime_call([&] {
    require(width <= std::min(to_pitch, from_pitch) && std::max(to_pitch, from_pitch) <= INT_MAX,
            cudaErrorInvalidPitchValue);
    const auto stream = find_stream(handle);
    std::vector<Work> rows;
    rows.reserve(height);
    for (std::size_t row = 0; row < height; ++row) {
      rows.push_back(make_copy(*stream->context, static_cast<std::byte*>(to) + row * to_pitch,
                               static_cast<const std::byte*>(from) + row * from_pitch, width)
                         .work);
    }
    enqueue(*stream, {stream->context, "a strided copy", done_at_once([rows] {
                        for (const Work& row : rows) row();
                      })});
    if (!stream->capture && (is_pageable(to) || is_pageable(from))) synchronize(stream->last);
  });
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/) {
  return runtime_call([&] {
    refuse_if_unsafe_for_captures();
    const auto stream = find_stream(nullptr);
    enqueue_copy(*stream, to, from, bytes);
    if (!is_device_address(to) || !is_device_address(from)) synchronize(stream->last);
  });
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t handle) {
  return runtime_call([&] {
    const auto stream = find_stream(handle);
    enqueue(*stream, make_memset(*stream->context, to, value, bytes));
  });
}
