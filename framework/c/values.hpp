// C's values as those of C++, and back.
#pragma once

#include <hyfft/hyfft.h>

#include <algorithm>
#include <hyfft/plan.hpp>
#include <string>
#include <vector>

#include "base/fail.hpp"

namespace hyfft::c {

// The constants of C are those of C++, which checks them.
static_assert(HYFFT_COMPLEX_DOUBLE == static_cast<int>(detail::Element::complex64));
static_assert(HYFFT_KIND_NONE == static_cast<int>(Kind::none));
static_assert(HYFFT_SCALING_SYMMETRIC == static_cast<int>(Scaling::symmetric));
static_assert(HYFFT_WIRE_NARROW == static_cast<int>(Wire::narrow));
static_assert(HYFFT_MULTIPLIER_COMPLEX == static_cast<int>(Multiplier::complex));
static_assert(HYFFT_INTERACTION_DISPERSION == static_cast<int>(Interaction::dispersion));

// These structs are part of the ABI, so none may grow. Anything new must be a setter or a function.
static_assert(sizeof(hyfft_box) == 48 && sizeof(hyfft_layout) == 88 && sizeof(hyfft_arrays) == 24 &&
              sizeof(hyfft_product) == 48 && sizeof(hyfft_pme_sums) == 56 && sizeof(hyfft_atoms) == 48 &&
              sizeof(hyfft_forces) == 80);

template <class T>
T* require(T* pointer, const char* name) {
  if (pointer == nullptr) fail("the argument '{}' is null", name);
  return pointer;
}

inline detail::Element element_of(hyfft_type type) {
  if (type < HYFFT_FLOAT || type > HYFFT_COMPLEX_DOUBLE) {
    fail("the type is {}; use HYFFT_FLOAT, HYFFT_DOUBLE, HYFFT_COMPLEX_FLOAT or HYFFT_COMPLEX_DOUBLE", type);
  }
  return static_cast<detail::Element>(type);
}

template <class To, class From>
std::array<To, 3> take_three(const From* values, const char* name) {
  require(values, name);
  return {static_cast<To>(values[0]), static_cast<To>(values[1]), static_cast<To>(values[2])};
}

inline std::array<std::array<double, 3>, 3> take_cell(const double* edges) {
  const auto edge = [&](int axis) { return take_three<double>(require(edges, "cell") + 3 * axis, "cell"); };
  return {edge(0), edge(1), edge(2)};
}

inline Device device_of(hyfft_device device) {
  return device == HYFFT_HOST ? Device::host() : Device::cuda(device);
}

inline Box box_of(const hyfft_box& box) { return {std::to_array(box.lower), std::to_array(box.upper)}; }

inline Layout layout_of(const hyfft_layout& layout) {
  return {box_of(layout.box), device_of(layout.device), std::to_array(layout.strides), layout.batch_stride};
}

template <class T, class Convert>
auto take_list(std::size_t count, const T* list, const char* name, Convert convert) {
  constexpr std::size_t plausible = 1 << 16;  // catches a negative count
  if (count > plausible) fail("the list '{}' has a count of {}", name, static_cast<std::ptrdiff_t>(count));
  if (count > 0) require(list, name);
  std::vector<decltype(convert(*list))> result(count);
  std::transform(list, list + count, result.begin(), convert);
  return result;
}

inline std::vector<Layout> take_layouts(std::size_t count, const hyfft_layout* layouts) {
  return take_list(count, layouts, "layouts", layout_of);
}

inline hyfft_device to_c(Device device) {
  return device.kind == Device::Kind::host ? HYFFT_HOST : device.ordinal;
}

inline hyfft_layout to_c(const Layout& layout) {
  hyfft_layout result{{}, to_c(layout.device), {}, layout.batch_stride};
  std::ranges::copy(layout.box.lower, result.box.lower);
  std::ranges::copy(layout.box.upper, result.box.upper);
  std::ranges::copy(layout.strides, result.strides);
  return result;
}

template <class T, class Entry>
void give_list(const std::vector<T>& values, std::size_t capacity, Entry* list, std::size_t* count) {
  *require(count, "count") = values.size();
  if (list == nullptr) return;
  if (capacity < values.size())
    fail("the capacity is {}, but the list has {} entries", capacity, values.size());
  std::ranges::transform(values, list, [](const T& value) { return to_c(value); });
}

inline void give_text(std::string text, const char** result) {
  thread_local std::string latest;
  require(result, "text");
  latest = std::move(text);
  *result = latest.c_str();
}

inline void give_footprint(const Footprint& footprint, Index* workspace, Index* exchanged, Index* scratch) {
  if (workspace != nullptr) *workspace = footprint.workspace_bytes;
  if (exchanged != nullptr) *exchanged = footprint.exchanged_bytes;
  if (scratch != nullptr) *scratch = footprint.scratch_bytes;
}

}  // namespace hyfft::c
