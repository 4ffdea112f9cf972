// Halo exchange: fills ghost cells, which are copies of the points that other arrays own, or adds them to
// their owners.
#pragma once

#include <array>
#include <hyfft/plan.hpp>
#include <string>
#include <vector>

namespace hyfft {

/// Everything but the arrays and their boxes must be the same on all ranks.
struct HaloProblem {
  Index3 size{};
  /// This rank's arrays, with their ghosts. Their boxes may reach beyond the grid, below zero too.
  std::vector<Layout> arrays{};
  /// The box that each array owns, which lies within the box of its layout. Over all ranks, these tile the
  /// grid exactly.
  std::vector<Box> owned{};
  /// Beyond the ends of an axis that is not periodic, ghosts have no owner and are left alone.
  std::array<bool, 3> periodic{true, true, true};
  Index batch = 1;
};

/// `T` is one of the types that a `Plan` transforms. One thread at a time may use a halo.
template <class T>
class Halo {
 public:
  /// Collective over the context.
  Halo(const Context& context, const HaloProblem& problem, const Options& options = {})
      : core_(context, detail::Traits<T>::element, problem, options) {}

  /// These work as those of `Plan` do.
  [[nodiscard]] const std::vector<Device>& devices() const { return core_.devices(); }
  [[nodiscard]] Footprint footprint() const { return core_.footprint(); }
  [[nodiscard]] std::string describe() const { return core_.describe(); }
  [[nodiscard]] std::string timings() const { return core_.timings(); }
  void synchronize() const { core_.synchronize(); }

  /// Collective. Gives each ghost its owner's value. Streams are as for `Plan::forward`.
  void fill(Arrays<T> arrays, Streams streams) {
    core_.run(detail::Direction::forward, arrays.pointers_, arrays.pointers_, &streams.pointers_);
  }
  void fill(Arrays<T> arrays) {
    core_.run(detail::Direction::forward, arrays.pointers_, arrays.pointers_, nullptr);
  }

  /// Collective. Adds each ghost to its owner, in an order that only the boxes decide. The ghosts keep their
  /// values.
  void add(Arrays<T> arrays, Streams streams) {
    core_.run(detail::Direction::backward, arrays.pointers_, arrays.pointers_, &streams.pointers_);
  }
  void add(Arrays<T> arrays) {
    core_.run(detail::Direction::backward, arrays.pointers_, arrays.pointers_, nullptr);
  }

 private:
  detail::Plan core_;
};

}  // namespace hyfft
