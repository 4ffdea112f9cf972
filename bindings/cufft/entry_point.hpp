// How a function of cuFFT is replaced, and how the real one is reached. The build defines HYFFT_CUFFT_MAJOR,
// which is the version of the real library, and HYFFT_SYMBOL_VERSION, under which the replacement is
// exported.
#pragma once

#include <cufft.h>
#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <hyfft/types.hpp>
#include <type_traits>

#include "bindings/cufft/plans.hpp"

namespace hyfft::cufft {

template <class Signature>
class RealFunction;

/// A function of the real cuFFT, which is looked up at its first call.
template <class... Arguments>
class RealFunction<cufftResult(Arguments...)> {
 public:
  constexpr RealFunction(int major, const char* library, const char* name) noexcept
      : major_(major), library_(library), name_(name) {}

  cufftResult operator()(Arguments... arguments) {
    if (address_ == nullptr) {  // cuFFT's symbols have the library's name as their version
      void* library = dlopen(library_, RTLD_LAZY);
      address_ = library == nullptr ? nullptr : dlvsym(library, name_, library_);
    }
    if (address_ == nullptr) {
      std::fprintf(stderr, "hyfft: error: %s was not found in %s\n", name_, library_);
      return CUFFT_NOT_IMPLEMENTED;
    }
    const NestedCalls nested(*hyfft_cufft_plans(major_));
    return reinterpret_cast<cufftResult (*)(Arguments...)>(address_.load())(arguments...);
  }

 private:
  int major_;
  const char* library_;
  const char* name_;
  std::atomic<void*> address_ = nullptr;
};

}  // namespace hyfft::cufft

#define HYFFT_QUOTE(text) #text
#define HYFFT_TEXT(macro) HYFFT_QUOTE(macro)
#define HYFFT_PASTE(name, major) entry_##name##_##major
#define HYFFT_ALIAS(name, major) HYFFT_PASTE(name, major)

/// Begins the definition of a function that only some versions of cuFFT declare. Its body can call the real
/// one as `real_NAME`.
#define HYFFT_NEWER_ENTRY(name, ...)                                                                \
  namespace {                                                                                       \
  constinit hyfft::cufft::RealFunction<cufftResult(__VA_ARGS__)> real_##name(                       \
      HYFFT_CUFFT_MAJOR, "libcufft.so." HYFFT_TEXT(HYFFT_CUFFT_MAJOR), #name);                      \
  }                                                                                                 \
  asm(".symver " HYFFT_TEXT(HYFFT_ALIAS(name, HYFFT_CUFFT_MAJOR)) ", " #name HYFFT_SYMBOL_VERSION); \
  extern "C" HYFFT_API cufftResult HYFFT_ALIAS(name, HYFFT_CUFFT_MAJOR)(__VA_ARGS__)

/// The same for a function that all versions declare.
#define HYFFT_ENTRY(name, ...)                                             \
  static_assert(std::is_same_v<decltype(name), cufftResult(__VA_ARGS__)>); \
  HYFFT_NEWER_ENTRY(name, __VA_ARGS__)
