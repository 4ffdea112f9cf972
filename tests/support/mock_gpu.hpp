// A host part that says it is a GPU, for the decisions that hyfft takes only there.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "kernels/host/host_part.hpp"
#include "kernels/pme/influence.hpp"

namespace hyfft::test {

class MockGpu final : public Part {
 public:
  explicit MockGpu(int ordinal, int number = 0) : Part(Device::cuda(ordinal), number) {}

  /// Mocks with the same address are parts on one physical GPU.
  std::string address;
  /// Its kernels change what they copy, so all links from it garble data, and none of the links to it do.
  bool garbles_copies = false;
  /// What it stores in other processes is lost.
  bool drops_stores_to_other_ranks = false;
  /// How many of the next attempts to open another process's memory fail.
  mutable int refused_openings = 0;
  /// The attempts to open another process's memory that find no peer access, by their number.
  std::vector<int> openings_without_peer_access;
  mutable int openings = 0;
  /// The calls of its FFT library that were planned.
  mutable std::vector<TransformShape> library_calls;

  [[nodiscard]] std::string pci_address() const override { return address; }
  [[nodiscard]] std::unique_ptr<Allocation> open_memory(const IpcHandle& ipc_handle) const override {
    if (refused_openings > 0) {
      --refused_openings;
      throw Error("the handle is from another container");
    }
    if (std::ranges::count(openings_without_peer_access, openings++) > 0)
      throw NoPeerAccess("no peer access");
    constexpr Index room_for_any_test = 1 << 20;
    return drops_stores_to_other_ranks ? allocate(room_for_any_test, Memory::device)
                                       : host().open_memory(ipc_handle);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_copy(const CopyShape& shape) const override {
    CopyShape copy = shape;
    if (garbles_copies) copy.scale *= 3;
    return host().make_copy(copy);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_transform(const TransformShape& shape) const override {
    library_calls.push_back(shape);
    return host().make_transform(shape);
  }

  [[nodiscard]] Index free_bytes(Memory memory) const override { return host().free_bytes(memory); }
  [[nodiscard]] bool can_hold(const void* /*pointer*/) const override { return true; }
  [[nodiscard]] std::unique_ptr<Queue> make_queue() const override { return host().make_queue(); }
  [[nodiscard]] std::unique_ptr<Queue> make_callers_queue() const override { return make_queue(); }
  [[nodiscard]] std::unique_ptr<Event> make_event(bool timed) const override {
    return host().make_event(timed);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_barrier(const barrier::Barrier& barrier) const override {
    return host().make_barrier(barrier);
  }
  [[nodiscard]] std::unique_ptr<Allocation> map_host_memory(std::span<std::byte> memory) const override {
    return host().map_host_memory(memory);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_add(const AddShape& shape) const override {
    return host().make_add(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_pre_post_process(
      const PrePostProcessShape& shape) const override {
    return host().make_pre_post_process(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_twiddle(const TwiddleShape& shape) const override {
    return host().make_twiddle(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_multiply(const MultiplyShape& shape) const override {
    return host().make_multiply(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_solve(const SolveShape& shape) const override {
    return host().make_solve(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_spread(const MeshShape& shape) const override {
    return host().make_spread(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_gather(const MeshShape& shape) const override {
    return host().make_gather(shape);
  }
  [[nodiscard]] std::unique_ptr<pme::CellWriter> make_cell_writer() const override {
    return host().make_cell_writer();
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_transfer(Index bytes) const override {
    return host().make_transfer(bytes);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_strided_transfer(const TransferShape& shape) const override {
    return host().make_strided_transfer(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_square_sum(Element element, const Nest& box) const override {
    return host().make_square_sum(element, box);
  }
  [[nodiscard]] bool shares_thread_with(const Part& /*other*/) const override { return true; }

 private:
  [[nodiscard]] const Part& host() const { return *host_.front(); }
  [[nodiscard]] Index capacity_bytes() const override { return free_bytes(Memory::device); }
  [[nodiscard]] bool enable_access(const Part& /*peer*/) const override { return true; }
  [[nodiscard]] std::unique_ptr<Allocation> try_allocate(Index bytes, Memory memory,
                                                         IpcHandle* ipc_handle) const override {
    return host().allocate(bytes, memory, ipc_handle);
  }

  Parts host_ = open_host_parts(1);
};

}  // namespace hyfft::test
