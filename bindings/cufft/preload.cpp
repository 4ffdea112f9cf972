// The preloaded library's two dealings with the dynamic loader.
//
// It is loaded into every process that inherits LD_PRELOAD, before the program's own libraries. If it brought
// hyfft along, then hyfft's CUDA, MPI and libstdc++ would take the place of those that a Python module loads
// later. So it needs only libc, and opens the rest at the first call of cuFFT.
#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "bindings/cufft/plans.hpp"

namespace {

// The first version of glibc on each processor, which later ones keep.
#ifdef __x86_64__
constexpr const char* dlsym_version = "GLIBC_2.2.5";
#else
constexpr const char* dlsym_version = "GLIBC_2.17";
#endif

decltype(&dlsym) real_dlsym() {
  static constinit std::atomic<void*> address = nullptr;
  if (address == nullptr) address = dlvsym(RTLD_NEXT, "dlsym", dlsym_version);
  return reinterpret_cast<decltype(&dlsym)>(address.load());
}

// The default scope includes the libraries of the module that asks. Here glibc takes this one for that
// module.
void* find_for_caller(void* scope, const char* name, const void* caller) {
  void* address = real_dlsym()(scope, name);
  Dl_info module{};
  if (address != nullptr || scope != RTLD_DEFAULT || dladdr(caller, &module) == 0) return address;
  return real_dlsym()(dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

// A second copy of cuFFT has handles of its own, and the entry points would call the first with them.
void* replacement_of(void* address, const char* name) {
  for (const char* version : {"libcufft.so.11", "libcufft.so.12"}) {
    void* library = dlopen(version, RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr || dlvsym(library, name, version) != address) continue;
    if (void* replacement = dlvsym(RTLD_DEFAULT, name, version)) address = replacement;
  }
  dlerror();  // some callers take any message for a failure
  return address;
}

void* open_plans_module() {
  if (void* module = dlopen("$ORIGIN/" HYFFT_PLANS_MODULE, RTLD_NOW)) return module;
  std::fprintf(stderr, "hyfft: error: libhyfft_cufft.so cannot load the rest of hyfft: %s\n", dlerror());
  std::abort();
}

}  // namespace

/// Gives a program that looks cuFFT's functions up by name what it would get by linking them. CuPy links most
/// of them, but looks up the one that sets a callback, which hyfft must not miss.
extern "C" HYFFT_API void* dlsym(void* scope, const char* name) noexcept {
  // glibc tells who asks by the return address, so this must be a tail call. The build sees to that.
  if (scope == RTLD_NEXT || std::strstr(name, "cufft") == nullptr) return real_dlsym()(scope, name);
  void* address = find_for_caller(scope, name, __builtin_return_address(0));
  return address == nullptr ? nullptr : replacement_of(address, name);
}

hyfft::cufft::Plans* hyfft_cufft_plans(int major) {
  static constinit std::atomic<void*> address = nullptr;
  if (address == nullptr) address = real_dlsym()(open_plans_module(), "hyfft_cufft_plans");
  return reinterpret_cast<decltype(&hyfft_cufft_plans)>(address.load())(major);
}
