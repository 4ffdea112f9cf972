#include "bindings/cufft/plan_table.hpp"

#include <array>
#include <utility>

#include "bindings/cufft/local_plan.hpp"
#include "bindings/cufft/messages.hpp"

namespace hyfft::cufft {
namespace {

thread_local int nesting = 0;  // of `NestedCalls`

}  // namespace

PlanTable& PlanTable::of(int major) {
  constexpr int oldest = 11;
  static auto& tables = *new std::array<PlanTable, 2>;  // programs destroy plans to the very end
  return tables.at(major - oldest);
}

std::optional<cufftResult> PlanTable::with_entry(cufftHandle handle, cufftResult failure,
                                                 const std::function<void(PlanEntry&)>& work) {
  if (nesting > 0) return std::nullopt;
  std::shared_ptr<PlanEntry> entry;
  {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(handle);
    if (found == entries_.end()) return std::nullopt;
    entry = found->second;
  }
  const std::scoped_lock lock(entry->mutex);
  const NestedCalls nested(*this);
  try {
    work(*entry);
    return CUFFT_SUCCESS;
  } catch (...) {
    return report_error(failure);
  }
}

void PlanTable::change_nesting(int levels) { nesting += levels; }

cufftResult PlanTable::change(cufftHandle handle, const std::function<void(PlanEntry&)>& work) {
  return with_entry(handle, CUFFT_INVALID_VALUE, work).value_or(CUFFT_SUCCESS);
}

cufftResult PlanTable::add(cufftHandle handle) try {
  if (nesting > 0) return CUFFT_SUCCESS;
  auto entry = std::make_shared<PlanEntry>();
  const std::scoped_lock lock(mutex_);
  entries_[handle].swap(entry);
  return CUFFT_SUCCESS;
} catch (...) {
  return report_error(CUFFT_ALLOC_FAILED);
}

void PlanTable::remove(cufftHandle handle) {
  decltype(entries_)::node_type removed;  // destroyed after the lock is released, since that may call cuFFT
  const std::scoped_lock lock(mutex_);
  removed = entries_.extract(handle);
}

bool PlanTable::is_distributed(cufftHandle handle) {
  bool answer = false;
  change(handle,
         [&](const PlanEntry& entry) { answer = entry.executor && entry.executor->is_distributed(); });
  return answer;
}

cufftResult PlanTable::make(cufftHandle handle, const Shape& shape, std::size_t* work_bytes) {
  return change(handle, [&](PlanEntry& entry) {
    if (!entry.executor || !entry.executor->is_distributed()) entry.executor = make_local_plan(handle);
    entry.executor->make(shape, work_bytes);
  });
}

cufftResult PlanTable::set_stream(cufftHandle handle, cudaStream_t stream) {
  return change(handle, [&](PlanEntry& entry) { entry.settings.stream = stream; });
}

cufftResult PlanTable::set_auto_allocation(cufftHandle handle, bool allocates) {
  return change(handle, [&](PlanEntry& entry) { entry.settings.allocates = allocates; });
}

cufftResult PlanTable::set_work_area(cufftHandle handle, void* work_area) {
  return change(handle, [&](PlanEntry& entry) { entry.settings.work_area = work_area; });
}

cufftResult PlanTable::leave_to_cufft(cufftHandle handle, const char* function) {
  return change(handle, [&](PlanEntry& entry) {
    if (entry.executor && entry.executor->is_distributed())
      throw Refusal(CUFFT_NOT_IMPLEMENTED, "hyfft's cuFFTMp has no {} for a distributed plan", function);
    entry.settings.foreign_function = function;
  });
}

std::optional<cufftResult> PlanTable::execute(cufftHandle handle, const Call& call) {
  bool is_answered = true;
  const std::optional status = with_entry(handle, CUFFT_EXEC_FAILED, [&](const PlanEntry& entry) {
    is_answered = entry.executor && entry.executor->execute(call, entry.settings);
  });
  return is_answered ? status : std::nullopt;
}

}  // namespace hyfft::cufft

hyfft::cufft::Plans* hyfft_cufft_plans(int major) { return &hyfft::cufft::PlanTable::of(major); }
