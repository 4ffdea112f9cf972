// Copies that convert to and from the narrow wire format, for the host and the GPU alike.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "kernels/device/kernel.hpp"
#include "kernels/math/narrow_pair.hpp"

namespace hyfft {

/// An element of `Reals` reals, and its narrow form. `at` counts elements of the narrow array.
template <class Real, int Reals, std::size_t Alignment = sizeof(Real)>
struct alignas(Alignment) Convertible {
  /// A real element is half of a pair, so it can be read alone but not written.
  static constexpr bool is_paired = Reals == 1;

  Real reals[Reals];

  [[nodiscard]] HYFFT_ANYWHERE static Convertible read(const void* narrow, Index at) {
    if constexpr (is_paired) {
      constexpr Index half_bytes = sizeof(Real) / 2;
      const char* half = static_cast<const char*>(narrow) + at * half_bytes;
      const unsigned which = reinterpret_cast<std::uintptr_t>(half) / half_bytes % 2;
      return {{(*reinterpret_cast<const NarrowPair<Real>*>(half - which * half_bytes))[which]}};
    } else {
      const NarrowPair<Real> pair = static_cast<const NarrowPair<Real>*>(narrow)[at];
      return {{pair[0], pair[1]}};
    }
  }

  HYFFT_ANYWHERE void write(void* narrow, Index at) const {
    static_assert(!is_paired);
    static_cast<NarrowPair<Real>*>(narrow)[at] = NarrowPair<Real>::of(reals[0], reals[1]);
  }

  [[nodiscard]] HYFFT_ANYWHERE Convertible times(Real scale) const {
    Convertible product = *this;
    for (Real& real : product.reals) real *= scale;
    return product;
  }
};

/// Converts one box, in runs of a few elements. `Alignment` is that of an element in the array of full
/// precision.
template <class Real, int Reals, std::size_t Alignment>
class Converter {
 public:
  Converter() = default;
  Converter(const CopyShape& shape, Nest box)
      : narrows_(shape.conversion == Conversion::narrows),
        scale_(static_cast<Real>(shape.scale)),
        count_(volume(box)) {
    for (box = simplify(std::move(box)); !box.empty(); box.pop_back()) loops_[depth_++] = box.back();
  }

  [[nodiscard]] Index elements() const { return count_; }
  [[nodiscard]] HYFFT_ANYWHERE Index runs() const { return (count_ + per_run - 1) / per_run; }

  HYFFT_ANYWHERE void convert(const void* from, void* to, Index run) const {
    if (narrows_) {
      narrow(static_cast<const Value*>(from), to, run * per_run);
    } else {
      widen(from, static_cast<Value*>(to), run * per_run);
    }
  }

 private:
  using Value = Convertible<Real, Reals, Alignment>;
  static constexpr int per_run = 32 / sizeof(Value);

  struct Offsets {
    Index load = 0;
    Index store = 0;
  };

  HYFFT_ANYWHERE void narrow(const Value* from, void* to, Index first) const {
    Value values[per_run] = {};
    for_each(first, [&](int i, Offsets at) { values[i] = from[at.load].times(scale_); });
    if constexpr (Value::is_paired) {
      write_pairs(values, from, static_cast<NarrowPair<Real>*>(to), first);
    } else {
      for_each(first, [&](int i, Offsets at) { values[i].write(to, at.store); });
    }
  }

  // A real at an even place writes the pair. Its partner is the next real, or zero if a gap comes first.
  // After a gap, a run may start with the second half of a pair and end with a first half.
  HYFFT_ANYWHERE void write_pairs(const Value* values, const Value* from, NarrowPair<Real>* to,
                                  Index first) const {
    Index places[per_run + 1];
    for (Index& place : places) place = -1;
    for_each(first, [&](int i, Offsets at) { places[i] = at.store; });
    Real beyond = 0;
    if (places[per_run - 1] % 2 == 0 && first + per_run < count_) {
      const Offsets next = offsets_of(first + per_run);
      places[per_run] = next.store;
      beyond = from[next.load].times(scale_).reals[0];
    }
    for (int i = 0; i < per_run; ++i) {
      if (places[i] % 2 != 0) continue;
      const Real next = i + 1 < per_run ? values[i + 1].reals[0] : beyond;
      to[places[i] / 2] = NarrowPair<Real>::of(values[i].reals[0], places[i + 1] == places[i] + 1 ? next : 0);
    }
  }

  HYFFT_ANYWHERE void widen(const void* from, Value* to, Index first) const {
    Value values[per_run] = {};
    for_each(first, [&](int i, Offsets at) { values[i] = Value::read(from, at.load); });
    for_each(first, [&](int i, Offsets at) { to[at.store] = values[i].times(scale_); });
  }

  template <class Visit>
  HYFFT_ANYWHERE void for_each(Index first, Visit visit) const {
    const Loop& row = loops_[0];
    if (first % row.extent + per_run <= row.extent) {  // as for nearly all runs
      const Offsets start = offsets_of(first);
      for (int i = 0; i < per_run; ++i)
        visit(i, Offsets{start.load + i * row.load_stride, start.store + i * row.store_stride});
      return;
    }
    for (int i = 0; i < per_run; ++i) {
      if (first + i < count_) visit(i, offsets_of(first + i));
    }
  }

  [[nodiscard]] HYFFT_ANYWHERE Offsets offsets_of(Index element) const {
    Offsets offsets;
    for (int i = 0; i < depth_; ++i) {
      const Index outer = i + 1 < depth_ ? element / loops_[i].extent : 0;
      const Index index = element - outer * loops_[i].extent;
      offsets = {offsets.load + index * loops_[i].load_stride,
                 offsets.store + index * loops_[i].store_stride};
      element = outer;
    }
    return offsets;
  }

  bool narrows_ = false;
  Real scale_ = 1;
  Index count_ = 0;
  int depth_ = 0;
  Loop loops_[dimensions] = {};  // in the store's order, the fastest first
};

/// Makes `Of<Real, Reals>` for the precision of the shape's elements and their number of reals.
template <template <class, int> class Of>
std::unique_ptr<Kernel> make_for_element(const CopyShape& shape) {
  if (shape.element == Element::real32) return std::make_unique<Of<float, 1>>(shape);
  if (shape.element == Element::real64) return std::make_unique<Of<double, 1>>(shape);
  if (shape.element == Element::complex32) return std::make_unique<Of<float, 2>>(shape);
  return std::make_unique<Of<double, 2>>(shape);
}

}  // namespace hyfft
