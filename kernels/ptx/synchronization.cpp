#include "kernels/ptx/synchronization.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hyfft::ptx {
namespace {

// The address that is mapped must lie in shared memory itself. The points of a butterfly then share it.
Pointer in_block(const Integer& block, const Pointer& place) {
  const Index constant = std::max<Index>(place.offset.low(), 0);
  const Operand here = (place + -constant).operand();
  return {Space::shared, compute(Type::b32, "mapa.shared::cluster.u32", {here, block.operand()}), constant};
}

}  // namespace

void await_earlier_kernel() {
  if (Function::current().target().architecture >= 90) perform("griddepcontrol.wait");
}

void synchronize_block() { perform("bar.sync 0"); }

// Without the release, other blocks' stores can overtake this block's loads.
void arrive_in_cluster(bool has_read) {
  const bool has_fence = has_read && Function::current().target().has_shared_fence;
  if (has_fence) perform("fence.release.sync_restrict::shared::cta.cluster");
  perform(has_read && !has_fence ? "barrier.cluster.arrive.release" : "barrier.cluster.arrive.relaxed");
}

void await_cluster() { perform("barrier.cluster.wait"); }

// The warp's barrier is for compute-sanitizer, which otherwise takes the first two instructions for a race.
void ByteBarrier::expect(const Integer& copied_bytes) const {
  perform("mbarrier.init.shared::cta.b64 [$], 1", {place_.operand()});
  perform("bar.warp.sync 1");
  perform("mbarrier.arrive.expect_tx.shared::cta.b64 _, [$], $", {place_.operand(), copied_bytes.operand()});
  perform("fence.mbarrier_init.release.cluster");
}

void ByteBarrier::await() const {
  const Operand place = place_.operand();
  spin_until([&] {
    const Operand is_open = Function::current().declare(Type::predicate);
    perform("mbarrier.try_wait.parity.shared::cta.b64 $, [$], 0", {is_open, place});
    return Predicate(is_open);
  });
}

void ByteBarrier::send(const Integer& block, const Pointer& to, const Complex& value) const {
  const Operands address = in_block(block, to).address();
  perform(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2" +
          suffix_of(Function::current().real()) + " [$+$], {$, $}, [$]",
      {address[0], address[1], value.re.operand(), value.im.operand(), in_block(block, place_).operand()});
}

void ByteBarrier::copy(const Pointer& to, const Pointer& from, Index count) const {
  perform("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [$], [$], $, [$]",
          {to.operand(), from.operand(), count, place_.operand()});
}

void ByteBarrier::copy_box(const Pointer& to, const Pointer& map, const std::vector<Integer>& corner,
                           bool is_streamed) const {
  Operands operands{to.operand(), compute(Type::b64, "cvta.param.u64", {map.operand()})};
  std::string coordinates;
  for (const Integer& coordinate : corner) {
    coordinates += coordinates.empty() ? "$" : ", $";
    operands.push_back(compute(Type::b32, "mov.b32", {coordinate.operand()}));
  }
  operands.push_back(place_.operand());
  if (is_streamed) operands.push_back(compute(Type::b64, "createpolicy.fractional.L2::evict_first.b64", {}));
  perform(
      fmt::format("cp.async.bulk.tensor.{}d.shared::cluster.global.mbarrier::complete_tx::bytes{} [$], [$, "
                  "{{{}}}], [$]{}",
                  corner.size(), is_streamed ? ".L2::cache_hint" : "", coordinates, is_streamed ? ", $" : ""),
      operands);
}

Integer draw_from(const Pointer& counter, Index high) {
  const Operand count = Function::current().declare(Type::b32);
  perform("atom.global.add.u32 $, [$], 1", {count, counter.operand()});
  return {count, 0, high};
}

void raise(const Pointer& counter) { perform("red.release.gpu.global.add.u32 [$], 1", {counter.operand()}); }

void await_count(const Pointer& counter, Index goal) {
  const Operand place = counter.operand();
  spin_until([&] {
    const Operand count = Function::current().declare(Type::b32);
    perform("ld.acquire.gpu.global.u32 $, [$+0]", {count, place});
    return Integer(count, 0, goal) == goal;
  });
}

Real shuffle(const Real& in_double, Index mask) {
  Function& function = Function::current();
  Operands halves{function.declare(Type::b32), function.declare(Type::b32)};
  const Operand whole = compute(Type::f64, "mov.f64", {in_double.operand(Type::f64)});
  function.append("mov.b64 {$, $}, $", {halves[0], halves[1], whole}, 2);
  for (Operand& half : halves) half = compute(Type::b32, "shfl.sync.bfly.b32", {half, mask, 31, -1});
  const Operand result = function.declare(Type::f64);
  function.append("mov.b64 $, {$, $}", {result, halves[0], halves[1]}, 1);
  return {result, Type::f64};
}

}  // namespace hyfft::ptx
