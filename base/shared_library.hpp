// A library that is loaded when first needed, so that hyfft starts on machines that lack it.
#pragma once

#include <dlfcn.h>

#include <string>
#include <utility>

#include "base/fail.hpp"

namespace hyfft::cuda {

/// The library stays loaded until the process ends.
class SharedLibrary {
 public:
  explicit SharedLibrary(std::string name)
      : name_(std::move(name)), handle_(dlopen(name_.c_str(), RTLD_NOW)) {}

  template <class Function>
  Function* find(const char* function) const {
    if (handle_ == nullptr) fail("{} cannot be loaded; put its folder on LD_LIBRARY_PATH", name_);
    void* address = dlsym(handle_, function);
    if (address == nullptr) fail("{} has no {}; it is too old", name_, function);
    return reinterpret_cast<Function*>(address);
  }

 private:
  std::string name_;
  void* handle_;
};

}  // namespace hyfft::cuda

/// A function of that library, with the type that its header declares. It is looked up once.
#define HYFFT_FIND(library, function)                                         \
  ([] {                                                                       \
    static auto* const found = (library).find<decltype(function)>(#function); \
    return found;                                                             \
  }())
