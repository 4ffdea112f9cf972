#include "kernels/fft/device/kernel.hpp"

#include <algorithm>

#include "kernels/fft/device/pass_writer.hpp"
#include "kernels/fft/device/tensor_copy.hpp"

namespace hyfft::fft {
namespace {

using ptx::Integer;
using ptx::parameter_at;

constexpr Index pointer_bytes = sizeof(void*);
constexpr Index counter_bytes = sizeof(std::uint32_t);

Index count_subarrays(const Addressing& array) {
  return array.subarrays ? std::ssize(array.subarrays->list) : 0;
}

/// The source is the first pass's, and the target the last one's.
Places find_places(std::span<const Pass> passes) {
  Places places;
  for (const Role role : {source, target, multiplier}) {
    const Design& design = (role == target ? passes.back() : passes.front()).design;
    places.arrays[role] = load_pointer(parameter_at(offsetof(Parameters, arrays)) + role * pointer_bytes,
                                       design.is_streamed[role] ? ptx::Space::streamed : ptx::Space::global);
  }
  places.origins[source] = parameter_at(offsetof(Parameters, origins));
  places.origins[target] =
      places.origins[source] + count_subarrays(passes[0].problem.arrays[source]) * pointer_bytes;
  return places;
}

// A block waits only for blocks with lower numbers, and the numbers are drawn in the order in which the
// blocks start. So those are running or done, and nothing can deadlock.
class FusedWriter {
 public:
  FusedWriter(std::span<const Pass> passes, const Ring& ring, PassContext context, ptx::Tables& tables)
      : passes_(passes),
        ring_(ring),
        context_(std::move(context)),
        tables_(tables),
        tiles_{passes[0].count_tiles() / ring.planes, passes[1].count_tiles() / ring.planes},
        counts_(load_pointer(parameter_at(offsetof(Parameters, counts)), ptx::Space::global)) {}

  /// Returns the number of blocks.
  Index write() {
    const Index period = tiles_[0] + tiles_[1];
    const Index blocks = (ring_.planes + ring_.lag) * period;
    const Integer number = draw_number(blocks);
    const Integer round = number / period;
    const Integer place = number % period;
    when((place < tiles_[0]) & (round < ring_.planes),
         [&] { fill(round.within(0, ring_.planes - 1), place.within(0, tiles_[0] - 1)); });
    when((place >= tiles_[0]) & (round >= ring_.lag), [&] {
      drain((round - ring_.lag).within(0, ring_.planes - 1), (place - tiles_[0]).within(0, tiles_[1] - 1));
    });
    return blocks;
  }

 private:
  [[nodiscard]] ptx::Predicate is_leader() const { return context_.thread == 0; }
  [[nodiscard]] ptx::Pointer filled(const Integer& plane) const { return counts_ + plane * counter_bytes; }
  [[nodiscard]] ptx::Pointer drained(const Integer& plane) const { return filled(plane + ring_.planes); }

  // The first word of shared memory holds no data yet.
  [[nodiscard]] Integer draw_number(Index blocks) const {
    when(is_leader(), [&] {
      store(ptx::shared_at(0), ptx::Type::b32, {draw_from(filled(2 * ring_.planes), blocks - 1).operand()});
    });
    ptx::synchronize_block();
    const Integer number = load_integer(ptx::shared_at(0), 0, blocks - 1);
    ptx::synchronize_block();
    return number;
  }

  [[nodiscard]] PassContext context_for(int pass, const Integer& plane, const Integer& tile) const {
    PassContext context = context_;
    context.block = plane * tiles_[pass] + tile;
    context.places.arrays[pass == 0 ? target : source] =
        load_pointer(parameter_at(offsetof(Parameters, ring)), ptx::Space::global) +
        plane % ring_.slots * ring_.slot_bytes;
    return context;
  }

  // The leader waits until the plane that had the slot before has been read. A barrier must come between that
  // and the first store, and a pass of several steps has one anyway.
  void fill(const Integer& plane, const Integer& tile) const {
    when(is_leader() & (plane >= ring_.slots), [&] { await_count(drained(plane - ring_.slots), tiles_[1]); });
    if (passes_[0].design.steps.size() == 1) ptx::synchronize_block();
    write_pass(passes_[0], context_for(0, plane, tile), tables_);
    ptx::synchronize_block();
    when(is_leader(), [&] { raise(filled(plane)); });
  }

  void drain(const Integer& plane, const Integer& tile) const {
    when(is_leader(), [&] { await_count(filled(plane), tiles_[0]); });
    ptx::synchronize_block();
    PassContext context = context_for(1, plane, tile);
    context.after_loading = [&] { when(is_leader(), [&] { raise(drained(plane)); }); };
    write_pass(passes_[1], context, tables_);
    if (passes_[1].design.steps.size() > 1) return;
    ptx::synchronize_block();
    context.after_loading();
  }

  std::span<const Pass> passes_;
  Ring ring_;
  PassContext context_;
  ptx::Tables& tables_;
  std::array<Index, 2> tiles_;  // of a plane
  ptx::Pointer counts_;
};

}  // namespace

KernelCode write_kernel(std::span<const Pass> passes, const Ring& ring, Index resident_blocks,
                        const ptx::Target& gpu) {
  const auto& [problem, design] = passes[0];
  KernelCode code{.bounds = {design.threads, design.blocks_per_multiprocessor, design.cluster_blocks}};
  for (const Pass& pass : passes) code.shared_bytes = std::max(code.shared_bytes, count_shared_bytes(pass));
  if (design.box_width > 0) code.tensor = describe_tensor(passes[0]);

  const ptx::Function function(gpu, problem.real_bytes == 4 ? ptx::Type::f32 : ptx::Type::f64);
  ptx::Tables tables(parameter_at(offsetof(Parameters, tables)));
  PassContext context{.thread = ptx::thread_index(design.threads),
                      .block = 0,
                      .blocks_ahead = resident_blocks / std::ssize(passes),
                      .places = find_places(passes)};
  if (passes.size() == 1) {
    code.blocks = passes[0].count_tiles() * design.cluster_blocks;
    context.block = ptx::block_index(code.blocks);
    write_pass(passes[0], context, tables);
  } else {
    code.blocks = FusedWriter(passes, ring, context, tables).write();
    code.shared_bytes = std::max(code.shared_bytes, counter_bytes);
  }

  const Index subarrays =
      count_subarrays(problem.arrays[source]) + count_subarrays(passes.back().problem.arrays[target]);
  code.source = function.as_cuda(code.bounds, offsetof(Parameters, origins) + subarrays * pointer_bytes);
  code.tables = tables.bytes();
  return code;
}

}  // namespace hyfft::fft
