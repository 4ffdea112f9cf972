// Arrays of a caller, for the operations that only move numbers and so can be checked exactly.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "framework/setup/layouts.hpp"
#include "kernels/device/devices.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test {

template <class T>
class CallersArrays {
 public:
  CallersArrays(const std::vector<Layout>& layouts, Index batch)
      : layouts_(layouts), batch_(batch), parts_(open_parts(devices(static_cast<int>(layouts.size())))) {
    for (std::size_t i = 0; i < layouts.size(); ++i) {
      memory_.emplace_back(*parts_[i], (span_of(layouts[i], batch) + 2 * guard) * Index{sizeof(T)});
      pointers_.push_back(memory_[i].address().as<T>() + guard);
    }
  }

  [[nodiscard]] const std::vector<T*>& pointers() const { return pointers_; }

  /// `value` is given an array's index, a field of the batch and a point.
  template <class Value>
  void fill(Value value) {
    write(value);
    std::ranges::for_each(memory_, &Mirror::push);
  }

  /// Bit for bit, and with poison between the elements.
  template <class Value>
  [[nodiscard]] ::testing::AssertionResult holds(Value value) {
    write(value);
    for (std::size_t i = 0; i < memory_.size(); ++i) {
      const Bytes expected = memory_[i].host();
      memory_[i].pull();
      if (memory_[i].host() != expected) return ::testing::AssertionFailure() << "array " << i << " is wrong";
    }
    return ::testing::AssertionSuccess();
  }

 private:
  template <class Value>
  void write(Value value) {
    for (std::size_t i = 0; i < layouts_.size(); ++i) {
      const Index batch_stride = planner::strides_of(layouts_[i])[batch_axis];
      for (Index field = 0; field < batch_; ++field) {
        for_each_point(layouts_[i].box, [&](const Index3& point) {
          const T element = value(i, field, point);
          std::memcpy(
              &memory_[i].host()[(guard + field * batch_stride + layouts_[i].offset(point)) * sizeof(T)],
              &element, sizeof element);
        });
      }
    }
  }

  static constexpr Index guard = 3;

  std::vector<Layout> layouts_;
  Index batch_;
  Parts parts_;
  std::vector<Mirror> memory_;
  std::vector<T*> pointers_;
};

}  // namespace hyfft::test
