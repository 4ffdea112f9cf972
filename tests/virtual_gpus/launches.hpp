// Launches of the kernels that nvcc compiled. A binary registers each by its name, which leads to the same
// kernel as the host's compiler built it. Those are listed in kernels/kernels.cpp.
#pragma once

#include <vector_types.h>

#include <functional>
#include <string>
#include <vector>

#include "tests/virtual_gpus/scheduler.hpp"

namespace virtual_gpus {

/// Copies a launch's arguments into the work that runs it.
using Binder = std::function<Work(dim3 blocks, dim3 threads, void** arguments)>;

/// It serves the kernels whose names contain all of `words`. A name has no namespaces of single files, and
/// ends with the parenthesis that opens the parameters.
void list_kernel(std::vector<std::string> words, Binder binder);
void list_all_kernels();

/// The name, in that form, of the kernel to which a mangled type's template argument points.
std::string kernel_name_in(const char* mangled_type);

/// Refuses a grid that no GPU takes.
void check_grid(dim3 blocks, dim3 threads);

/// For a launch that may start before the kernel ahead of it has ended. Here it never does, since such a
/// kernel must wait for that one itself.
void check_early_start(const Context& context);

}  // namespace virtual_gpus
