// The work of copy engines. A copy needs no peer access, since CUDA then takes it through the host.
#pragma once

#include <cstddef>

#include "tests/virtual_gpus/scheduler.hpp"

namespace virtual_gpus {

Operation make_copy(const Context& context, void* to, const void* from, std::size_t bytes);
Operation make_memset(const Context& context, void* to, int value, std::size_t bytes);

}  // namespace virtual_gpus
