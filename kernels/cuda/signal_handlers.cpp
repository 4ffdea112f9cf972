#include "kernels/cuda/signal_handlers.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <csignal>
#include <span>
#include <string_view>

namespace hyfft::cuda {
namespace {

thread_local bool keeps_signal_handlers = false;

sighandler_t filtered_signal(int number, sighandler_t handler) {
  return keeps_signal_handlers ? SIG_DFL : std::signal(number, handler);
}

Elf64_Xword dynamic_entry(const link_map& library, Elf64_Sxword tag) {
  for (const Elf64_Dyn* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

// The entry of the library's global offset table through which it calls an imported function, or null.
void** import_slot(const link_map& library, std::string_view name) {
  const auto* symbols = std::bit_cast<const Elf64_Sym*>(dynamic_entry(library, DT_SYMTAB));
  const auto* names = std::bit_cast<const char*>(dynamic_entry(library, DT_STRTAB));
  const std::span imports(std::bit_cast<const Elf64_Rela*>(dynamic_entry(library, DT_JMPREL)),
                          dynamic_entry(library, DT_PLTRELSZ) / sizeof(Elf64_Rela));
  for (const Elf64_Rela& relocation : imports) {
    if (names + symbols[ELF64_R_SYM(relocation.r_info)].st_name == name)
      return std::bit_cast<void**>(library.l_addr + relocation.r_offset);
  }
  return nullptr;
}

}  // namespace

KeepSignalHandlers::KeepSignalHandlers(const void* function) {
  keeps_signal_handlers = true;
  Dl_info info{};
  void* library = nullptr;
  if (dladdr1(function, &info, &library, RTLD_DL_LINKMAP) == 0) return;
  void** slot = import_slot(*static_cast<const link_map*>(library), "signal");
  const auto page = static_cast<std::size_t>(getpagesize());
  void* start = std::bit_cast<void*>(std::bit_cast<std::size_t>(slot) / page * page);
  if (slot != nullptr && mprotect(start, page, PROT_READ | PROT_WRITE) == 0)
    std::atomic_ref(*slot).store(reinterpret_cast<void*>(filtered_signal));
}

KeepSignalHandlers::~KeepSignalHandlers() { keeps_signal_handlers = false; }

}  // namespace hyfft::cuda
