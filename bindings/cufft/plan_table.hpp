// hyfft's side of each of cuFFT's handles.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "bindings/cufft/plans.hpp"

namespace hyfft::cufft {

/// What a program has told cuFFT about a plan, besides its shape.
struct PlanSettings {
  cudaStream_t stream = nullptr;
  bool allocates = true;
  void* work_area = nullptr;
  /// A function that was given the plan, and that hyfft has no counterpart of.
  const char* foreign_function = nullptr;
};

/// What may execute a handle's calls. Its functions may throw.
class Executor {
 public:
  virtual ~Executor() = default;

  [[nodiscard]] virtual bool is_distributed() const = 0;
  virtual void make(const Shape& shape, std::size_t* work_bytes) = 0;

  /// False if cuFFT is to execute the call, and then nothing has been enqueued.
  virtual bool execute(const Call& call, const PlanSettings& settings) = 0;
};

struct PlanEntry {
  std::mutex mutex;
  PlanSettings settings;
  std::unique_ptr<Executor> executor;  ///< null until the plan is made or distributed
};

class PlanTable final : public Plans {
 public:
  static PlanTable& of(int major);

  /// Runs `work` with the handle's entry locked. What it throws is printed, and becomes its own code or
  /// `failure`. Returns nothing for a handle that is not in the table, and in a nested call.
  std::optional<cufftResult> with_entry(cufftHandle handle, cufftResult failure,
                                        const std::function<void(PlanEntry&)>& work);

  cufftResult add(cufftHandle handle) override;
  void remove(cufftHandle handle) override;
  bool is_distributed(cufftHandle handle) override;
  cufftResult make(cufftHandle handle, const Shape& shape, std::size_t* work_bytes) override;
  cufftResult set_stream(cufftHandle handle, cudaStream_t stream) override;
  cufftResult set_auto_allocation(cufftHandle handle, bool allocates) override;
  cufftResult set_work_area(cufftHandle handle, void* work_area) override;
  cufftResult leave_to_cufft(cufftHandle handle, const char* function) override;
  std::optional<cufftResult> execute(cufftHandle handle, const Call& call) override;

 private:
  void change_nesting(int levels) override;
  cufftResult change(cufftHandle handle, const std::function<void(PlanEntry&)>& work);

  std::mutex mutex_;
  std::map<cufftHandle, std::shared_ptr<PlanEntry>> entries_;
};

}  // namespace hyfft::cufft
