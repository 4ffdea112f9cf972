#include "kernels/host/host_part.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <list>
#include <utility>

#include "base/host_memory.hpp"
#include "kernels/host/host_queues.hpp"
#include "kernels/host/kernels.hpp"

namespace hyfft {
namespace {

std::optional<unsigned> shuffle_seed;

class HostEvent final : public Event {
 public:
  explicit HostEvent(std::shared_ptr<HostQueues> queues) : queues_(std::move(queues)) {}
  ~HostEvent() override { queues_->run_until(mark_); }

  [[nodiscard]] bool is_reached() const override { return queues_->is_reached(mark_); }
  void wait() const override { queues_->run_until(mark_); }
  [[nodiscard]] double seconds_since(const Event& earlier) const override {
    return std::chrono::duration<double>(time_ - static_cast<const HostEvent&>(earlier).time_).count();
  }

  void record(std::size_t queue) { mark_ = queues_->push(queue, &time_); }
  [[nodiscard]] HostQueues::Mark mark() const { return mark_; }

 private:
  std::shared_ptr<HostQueues> queues_;
  HostQueues::Mark mark_;
  HostQueues::Time time_;
};

class HostQueue final : public Queue {
 public:
  explicit HostQueue(HostQueues& queues) : queues_(queues), number_(queues.add_queue()) {}
  ~HostQueue() override { queues_.remove_queue(number_); }

  void cancel() override { queues_.drop(number_); }
  // A barrier is two tasks.
  void reserve(std::size_t operations) override { queues_.reserve(number_, 2 * operations); }
  void follow(Stream /*stream*/) override {}
  [[nodiscard]] bool is_capturing() const override { return false; }

 private:
  void do_launch(Kernel& kernel, const Operands& operands) override {
    const Operands& kept = leaves_host_calls_queued ? operands_.emplace_back(operands) : operands;
    queues_.push(number_, HostQueues::Launch{&kernel, &kept});
    if (auto* barrier = dynamic_cast<host::BarrierKernel*>(&kernel)) queues_.push(number_, barrier);
  }
  void do_record(Event& event) override { static_cast<HostEvent&>(event).record(number_); }
  void do_wait(const Event& event) override {
    queues_.push(number_, static_cast<const HostEvent&>(event).mark());
  }
  void do_synchronize() override { queues_.run_until(queues_.end_of(number_)); }

  HostQueues& queues_;
  std::size_t number_;
  std::list<Operands> operands_;  // of calls that are left queued, since the next call changes the originals
};

class HostAllocation final : public Allocation {
 public:
  /// Its pointer is null if there is not that much.
  HostAllocation(Index alignment, Index bytes) : memory_(std::aligned_alloc(alignment, bytes)) {}
  ~HostAllocation() override { std::free(memory_); }

 private:
  [[nodiscard]] std::byte* pointer() const override { return static_cast<std::byte*>(memory_); }
  void* memory_;
};

class SharedAllocation final : public Allocation {
 public:
  explicit SharedAllocation(SharedPages pages) : pages_(std::move(pages)) {}

 private:
  [[nodiscard]] std::byte* pointer() const override { return pages_.data(); }
  SharedPages pages_;
};

class BorrowedAllocation final : public Allocation {
 public:
  explicit BorrowedAllocation(std::byte* memory) : memory_(memory) {}

 private:
  [[nodiscard]] std::byte* pointer() const override { return memory_; }
  std::byte* memory_;
};

/// Stands for a kernel with large tables, and makes it when told to or when it first runs.
class DeferredKernel final : public Kernel {
 public:
  using Make = std::function<std::unique_ptr<Kernel>()>;

  /// It is in `unmade` until it has made its kernel.
  DeferredKernel(const char* name, Index table_bytes, Make make, std::vector<DeferredKernel*>& unmade)
      : name_(name), table_bytes_(table_bytes), make_(std::move(make)), unmade_(unmade) {
    unmade_.push_back(this);
  }
  ~DeferredKernel() override {
    if (!kernel_) std::erase(unmade_, this);
  }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] Index table_bytes() const { return table_bytes_; }

  void make() {
    const Part::Scope scope(owner());
    kernel_ = make_();
    std::erase(unmade_, this);
  }

  void run(LaunchTarget target, const Operands& operands) override {
    if (!kernel_) make();
    kernel_->run(target, operands);
  }

 private:
  const char* name_;
  Index table_bytes_;
  Make make_;
  std::vector<DeferredKernel*>& unmade_;
  std::unique_ptr<Kernel> kernel_;
};

class HostPart final : public Part {
 public:
  HostPart(int number, std::shared_ptr<HostQueues> queues)
      : Part(Device::host(), number), queues_(std::move(queues)) {}

  [[nodiscard]] Index free_bytes(Memory /*memory*/) const override { return free_host_bytes(); }
  [[nodiscard]] bool can_hold(const void* /*pointer*/) const override { return true; }

  [[nodiscard]] std::unique_ptr<Queue> make_queue() const override {
    return std::make_unique<HostQueue>(*queues_);
  }
  [[nodiscard]] std::unique_ptr<Queue> make_callers_queue() const override { return make_queue(); }
  [[nodiscard]] std::unique_ptr<Event> make_event(bool /*timed*/) const override {
    return std::make_unique<HostEvent>(queues_);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_barrier(const barrier::Barrier& barrier) const override {
    return std::make_unique<host::BarrierKernel>(barrier);
  }
  [[nodiscard]] std::unique_ptr<Allocation> map_host_memory(std::span<std::byte> memory) const override {
    return std::make_unique<BorrowedAllocation>(memory.data());
  }
  [[nodiscard]] std::unique_ptr<Allocation> open_memory(const IpcHandle& ipc_handle) const override {
    return std::make_unique<SharedAllocation>(SharedPages::open(ipc_handle));
  }

  [[nodiscard]] std::unique_ptr<Kernel> make_copy(const CopyShape& shape) const override {
    return host::make_copy(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_add(const AddShape& shape) const override {
    return host::make_add(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_pre_post_process(
      const PrePostProcessShape& shape) const override {
    return std::make_unique<DeferredKernel>(
        "pre/post-process", host::table_bytes_of(shape),
        [shape] { return host::make_pre_post_process(shape); }, unmade_);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_twiddle(const TwiddleShape& shape) const override {
    return host::make_twiddle(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_multiply(const MultiplyShape& shape) const override {
    return host::make_multiply(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_solve(const SolveShape& shape) const override {
    return host::make_solve(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_spread(const MeshShape& shape) const override {
    return host::make_spread(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_gather(const MeshShape& shape) const override {
    return host::make_gather(shape);
  }
  [[nodiscard]] std::unique_ptr<pme::CellWriter> make_cell_writer() const override {
    return host::make_cell_writer();
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_transform(const TransformShape& shape) const override {
    return std::make_unique<DeferredKernel>(
        "FFTW", host::table_bytes_of(shape), [shape] { return host::make_transform(shape); }, unmade_);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_own(const StepShape& shape,
                                                 const KernelChoice& choice) const override {
    return host::make_sweeps(shape, choice.kernels);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_transfer(Index bytes) const override {
    return host::make_transfer(bytes);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_strided_transfer(const TransferShape& shape) const override {
    return host::make_strided_transfer(shape);
  }
  [[nodiscard]] std::unique_ptr<Kernel> make_square_sum(Element element, const Nest& box) const override {
    return host::make_square_sum(element, box);
  }

  // Inside a team of threads that enqueue, a kernel's own team would shrink to one thread.
  [[nodiscard]] bool shares_thread_with(const Part& /*other*/) const override {
    return !queues_->is_shuffled();
  }
  [[nodiscard]] bool advance() const override { return queues_->advance(); }

  [[nodiscard]] Index deferred_table_bytes() const override {
    Index bytes = 0;
    for (const DeferredKernel* kernel : unmade_) bytes += kernel->table_bytes();
    return bytes;
  }
  void make_deferred_tables() const override {
    while (!unmade_.empty()) unmade_.back()->make();
  }

 private:
  [[nodiscard]] Index capacity_bytes() const override { return total_host_bytes(); }
  [[nodiscard]] bool enable_access(const Part& /*peer*/) const override { return true; }

  [[nodiscard]] std::unique_ptr<Allocation> try_allocate(Index bytes, Memory /*memory*/,
                                                         IpcHandle* ipc_handle) const override {
    constexpr Index alignment = 256;
    const Index size = round_up(bytes, alignment);
    std::unique_ptr<Allocation> allocation;
    if (ipc_handle != nullptr) {
      allocation = std::make_unique<SharedAllocation>(SharedPages(size, *ipc_handle));
    } else {
      allocation = std::make_unique<HostAllocation>(alignment, size);
    }
    if (allocation->address().pointer == nullptr) return nullptr;
    // This takes the pages now. All ones is NaN, should anything read it unwritten.
    std::memset(allocation->address().pointer, 0xff, size);
    return allocation;
  }

  std::shared_ptr<HostQueues> queues_;
  mutable std::vector<DeferredKernel*> unmade_;
};

}  // namespace

Parts open_host_parts(int count) {
  const auto queues = std::make_shared<HostQueues>(shuffle_seed);
  Parts parts;
  for (int number = 0; number < count; ++number) parts.push_back(std::make_unique<HostPart>(number, queues));
  return parts;
}

void shuffle_host_queues(std::optional<unsigned> seed) { shuffle_seed = seed; }

}  // namespace hyfft
