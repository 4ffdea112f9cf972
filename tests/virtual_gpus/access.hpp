// Who may touch which memory. A kernel's first access to each allocation faults, and is checked in the
// handler of that signal. So the kernels need no changes, and the host cannot touch a GPU's memory at all.
#pragma once

#include <cstddef>

#include "tests/virtual_gpus/scheduler.hpp"

namespace virtual_gpus {

/// Installs the handler, again if MPI has since installed its own.
void watch_for_illegal_access();

/// An operation whose work may touch the memory that the context's kernels may.
Operation as_kernel(const Context& context, std::string_view name, Work work);

/// For a running kernel's pointers that may be the host's, since the host's pages do not fault.
void check_kernel_pointer(const void* pointer, std::size_t bytes);

}  // namespace virtual_gpus
