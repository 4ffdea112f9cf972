#include "tests/virtual_gpus/access.hpp"

#include <csignal>
#include <vector>

#include "tests/virtual_gpus/memory.hpp"
#include "tests/virtual_gpus/rules.hpp"

namespace virtual_gpus {
namespace {

struct RunningKernel {
  const Context& context;
  std::string_view name;
  std::vector<const Pages*> touched{};
};

thread_local RunningKernel* running = nullptr;
struct sigaction outer_handler;

void enforce_for_kernel(bool holds, const char* memory) {
  enforce(holds, "{} on GPU {} touches {}", running->name, running->context.ordinal, memory);
}

void check_reach(const Allocation& allocation) {
  const Context& context = running->context;
  if (allocation.context == &context || allocation.is_portable) return;
  enforce_for_kernel(allocation.kind != MemoryKind::registered,
                     "host memory that another context has registered");
  enforce_for_kernel(allocation.kind != MemoryKind::imported, "memory that another context has opened");
  enforce_for_kernel(allocation.kind != MemoryKind::pool, "another GPU's pool");
  enforce_for_kernel(context.peers.contains(allocation.context), "a peer's memory without access to it");
}

void admit(const void* address) {
  enforce(running != nullptr, "the host touches a GPU's memory");
  const Allocation* allocation = find_allocation(address);
  enforce_for_kernel(allocation != nullptr && allocation->pages, "memory that is not allocated");
  check_reach(*allocation);
  allocation->pages->admit_kernel(machine().garbles(running->context.gpu, allocation->gpu));
  running->touched.push_back(allocation->pages.get());
}

// A kernel faults in its own code, on the thread that holds the lock, so any function may be called here.
void on_fault(int signal, siginfo_t* info, void* /*registers*/) {
  if (running != nullptr || is_device_address(info->si_addr)) {
    admit(info->si_addr);
  } else {
    sigaction(signal, &outer_handler, nullptr);  // the access is repeated, and faults again
  }
}

}  // namespace

void watch_for_illegal_access() {
  struct sigaction handler{};
  handler.sa_sigaction = on_fault;
  handler.sa_flags = SA_SIGINFO;
  struct sigaction found{};
  sigaction(SIGSEGV, &handler, &found);
  if (found.sa_sigaction != on_fault) outer_handler = found;
}

Operation as_kernel(const Context& context, std::string_view name, Work work) {
  return {&context, name, [&context, name, step = std::move(work)] {
            RunningKernel kernel{context, name};
            running = &kernel;
            const bool is_done = step();
            running = nullptr;
            for (const Pages* pages : kernel.touched) pages->shut_out_kernels();
            return is_done;
          }};
}

void check_kernel_pointer(const void* pointer, std::size_t bytes) {
  const Allocation* allocation = find_allocation(pointer);
  enforce_for_kernel(allocation != nullptr && allocation->holds(pointer, bytes),
                     "memory that is neither a GPU's nor pinned");
  check_reach(*allocation);
}

}  // namespace virtual_gpus
