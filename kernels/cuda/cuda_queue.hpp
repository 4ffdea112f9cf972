// CUDA's events and streams. Destructors ignore CUDA's status: they may run after a failure, or while the
// process exits.
#pragma once

#include <cuda_runtime_api.h>

#include <optional>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/driver.hpp"
#include "kernels/device/part.hpp"

namespace hyfft::cuda {

class CudaEvent final : public Event {
 public:
  explicit CudaEvent(unsigned flags) { check(cudaEventCreateWithFlags(&event_, flags), "making an event"); }
  ~CudaEvent() override {
    owning_context_.run([&] { cudaEventDestroy(event_); });
  }

  [[nodiscard]] bool is_reached() const override {
    const Part::Scope scope(owner());
    const cudaError_t status = cudaEventQuery(event_);
    if (status == cudaErrorNotReady) return false;
    check(status, "running a step");
    return true;
  }

  void wait() const override {
    const Part::Scope scope(owner());
    check(cudaEventSynchronize(event_), "running a step");
  }

  void wait_in_destructor() const override {
    owning_context_.run([&] { cudaEventSynchronize(event_); });
  }

  [[nodiscard]] double seconds_since(const Event& earlier) const override {
    const Part::Scope scope(owner());
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, static_cast<const CudaEvent&>(earlier).event_, event_),
          "timing a step");
    return milliseconds / 1e3;
  }

  [[nodiscard]] cudaEvent_t handle() const { return event_; }

 private:
  OwningContext owning_context_;
  cudaEvent_t event_ = nullptr;
};

class CudaQueue final : public Queue {
 public:
  /// The caller's.
  CudaQueue() = default;
  explicit CudaQueue(int priority) {
    check(cudaStreamCreateWithPriority(&own_, cudaStreamNonBlocking, priority), "making a stream");
    stream_ = own_;
  }
  ~CudaQueue() override {
    if (own_ != nullptr) owning_context_.run([&] { cudaStreamDestroy(own_); });
  }

  [[nodiscard]] Stream stream() const override { return stream_; }

  [[nodiscard]] bool shares_stream_with(const Queue& other) const override {
    return owner().device() == other.owner().device() && stream_ == other.stream();
  }

  void follow(Stream stream) override { stream_ = stream; }

  [[nodiscard]] bool is_tied_to_thread() const override { return stream_ == cudaStreamPerThread; }

  [[nodiscard]] bool is_capturing() const override { return cuda::is_capturing(stream_); }

 private:
  void do_launch(Kernel& kernel, const Operands& operands) override { kernel.run(stream_, operands); }
  void do_record(Event& event) override {
    check(cudaEventRecord(static_cast<CudaEvent&>(event).handle(), stream_),
          "recording an event (each stream must be of its own array's GPU)");
  }
  void do_wait(const Event& event) override {
    check(cudaStreamWaitEvent(stream_, static_cast<const CudaEvent&>(event).handle()),
          "waiting for an event");
  }
  void do_synchronize() override {
    std::optional<RelaxedCapture> relaxed;
    if (own_ != nullptr) relaxed.emplace();
    check(cudaStreamSynchronize(stream_), "running a step");
  }

  OwningContext owning_context_;
  cudaStream_t own_ = nullptr;
  cudaStream_t stream_ = nullptr;
};

}  // namespace hyfft::cuda
