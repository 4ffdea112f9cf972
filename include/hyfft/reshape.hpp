// Moves a grid from any boxes and strides to any others, with no transform.
#pragma once

#include <hyfft/plan.hpp>
#include <string>
#include <type_traits>
#include <vector>

namespace hyfft {

/// Everything but the layouts must be the same on all ranks.
struct ReshapeProblem {
  Index3 size{};
  /// This rank's arrays on each side. Over all ranks, a side's boxes must tile the grid exactly.
  std::vector<Layout> source{};
  std::vector<Layout> target{};
  Index batch = 1;
};

/// `T` is any plain type of 4, 8 or 16 bytes, whose bits are kept. Its arrays are aligned to that size. One
/// thread at a time may use a reshape.
template <class T>
class Reshape {
  static_assert(std::is_trivially_copyable_v<T> && (sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16),
                "a reshape moves plain elements of 4, 8 or 16 bytes");

 public:
  /// Collective over the context.
  Reshape(const Context& context, const ReshapeProblem& problem, const Options& options = {})
      : core_(context, element(), problem, options) {}

  /// These work as those of `Plan` do.
  [[nodiscard]] const std::vector<Device>& devices() const { return core_.devices(); }
  [[nodiscard]] Footprint footprint() const { return core_.footprint(); }
  [[nodiscard]] std::string describe() const { return core_.describe(); }
  [[nodiscard]] std::string timings() const { return core_.timings(); }
  void synchronize() const { core_.synchronize(); }

  /// Collective. New arrays in the layouts of a side.
  [[nodiscard]] Field<T> make_source() const { return Field<T>(core_.make(detail::Side::field, nullptr)); }
  [[nodiscard]] Field<T> make_target() const { return Field<T>(core_.make(detail::Side::spectrum, nullptr)); }

  /// Collective. The input is left intact, and overlaps no output. Streams are as for `Plan::forward`.
  void forward(Arrays<const T> source, Arrays<T> target, Streams streams) {
    core_.run(detail::Direction::forward, source.pointers_, target.pointers_, &streams.pointers_);
  }
  void backward(Arrays<const T> target, Arrays<T> source, Streams streams) {
    core_.run(detail::Direction::backward, target.pointers_, source.pointers_, &streams.pointers_);
  }
  void forward(Arrays<const T> source, Arrays<T> target) {
    core_.run(detail::Direction::forward, source.pointers_, target.pointers_, nullptr);
  }
  void backward(Arrays<const T> target, Arrays<T> source) {
    core_.run(detail::Direction::backward, target.pointers_, source.pointers_, nullptr);
  }

 private:
  static constexpr detail::Element element() {
    if (sizeof(T) == 4) return detail::Element::real32;
    if (sizeof(T) == 16) return detail::Element::complex64;
    return alignof(T) == 8 ? detail::Element::real64 : detail::Element::complex32;
  }

  detail::Plan core_;
};

}  // namespace hyfft
