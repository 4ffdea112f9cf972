// What happens when a rule is broken. Where CUDA returns an error, the call is refused with the same error.
// Where CUDA would go wrong later or silently, the process ends with a message that names the rule.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <functional>
#include <string>
#include <utility>

namespace virtual_gpus {

struct Refusal {
  cudaError_t status;
};

inline void require(bool holds, cudaError_t otherwise) {
  if (!holds) throw Refusal{otherwise};
}

[[noreturn]] void report_violation(const std::string& message);

template <class... Arguments>
void enforce(bool holds, fmt::format_string<Arguments...> otherwise, Arguments&&... arguments) {
  if (!holds) report_violation(fmt::format(otherwise, std::forward<Arguments>(arguments)...));
}

/// Every entry point runs its body through one of these, which take the one lock and turn a `Refusal` into a
/// status. The runtime's also keeps that status as the thread's last error.
cudaError_t runtime_call(const std::function<void()>& body);
CUresult driver_call(const std::function<void()>& body);

}  // namespace virtual_gpus
