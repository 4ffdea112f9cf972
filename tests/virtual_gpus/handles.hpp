// The objects behind one kind of CUDA's handles. No handle is issued twice, so a stale one is always refused.
#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <memory>

#include "tests/virtual_gpus/immortal.hpp"
#include "tests/virtual_gpus/rules.hpp"

namespace virtual_gpus {

template <class Handle, class Object>
class Handles {
 public:
  static Handles& get() {
    static auto& handles = make_immortal<Handles>();
    return handles;
  }

  Handle add(std::shared_ptr<Object> object) {
    const auto handle = std::bit_cast<Handle>(next_++);
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  [[nodiscard]] std::shared_ptr<Object> at(Handle handle) const {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), cudaErrorInvalidResourceHandle);
    return found->second;
  }

  void remove(Handle handle) { require(objects_.erase(handle) == 1, cudaErrorInvalidResourceHandle); }

 private:
  std::map<Handle, std::shared_ptr<Object>> objects_;
  std::uintptr_t next_ = 16;  // lower ones name the default streams
};

}  // namespace virtual_gpus
