// Options and problems: the handles that C fills in with setters, from dictionaries of Python.
#pragma once

#include <hyfft/hyfft.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "bindings/python/status.hpp"

namespace hyfft::python {

namespace nb = nanobind;

/// Owns a handle of C.
template <class Raw>
class Handle {
 public:
  /// Calls `create(arguments..., &handle)`.
  template <class Create, class... Arguments>
  Handle(void (*destroy)(Raw*), Create create, Arguments... arguments) : raw_(nullptr, destroy) {
    Raw* raw = nullptr;
    check(without_gil(create, arguments..., &raw));
    raw_.reset(raw);
  }

  [[nodiscard]] Raw* get() const { return raw_.get(); }

 private:
  std::unique_ptr<Raw, void (*)(Raw*)> raw_;
};

/// Python's `Box` and `Layout` are named tuples of these forms.
using Index3 = std::array<hyfft_index, 3>;
using Box = std::pair<Index3, Index3>;
using Layout = std::tuple<Box, hyfft_device, Index3, hyfft_index>;

inline hyfft_box to_c(const Box& box) {
  const auto& [lower, upper] = box;
  return {{lower[0], lower[1], lower[2]}, {upper[0], upper[1], upper[2]}};
}

inline hyfft_layout to_c(const Layout& layout) {
  const auto& [box, device, strides, batch_stride] = layout;
  return {to_c(box), device, {strides[0], strides[1], strides[2]}, batch_stride};
}

inline Layout from_c(const hyfft_layout& layout) {
  return {Box{std::to_array(layout.box.lower), std::to_array(layout.box.upper)}, layout.device,
          std::to_array(layout.strides), layout.batch_stride};
}

template <class T>
T member(const nb::dict& members, const char* name, const char* expected) {
  const nb::object given = members[name];
  if (T value{}; nb::try_cast(given, value)) return value;
  throw nb::type_error(nb::str("{} is {!r}; expected {}").format(name, given, expected).c_str());
}

/// Passes a Python object's members to their setters, converted to the types that those take. A setter that
/// fails invalidates the problem, and the call that uses it reports that to all ranks.
template <class Raw>
class Form {
 public:
  Form(void (*destroy)(Raw*), hyfft_status (*create)(const hyfft_index*, Raw**), const nb::dict& members)
      : members_(members),
        handle_(destroy, create, member<Index3>(members, "size", "three integers").data()) {}

  /// None leaves it unset.
  template <class T>
  Form& set(const char* name, hyfft_status (*setter)(Raw*, T)) {
    if (!members_[name].is_none())
      setter(handle_.get(), member<T>(members_, name, std::is_same_v<T, bool> ? "a bool" : "an integer"));
    return *this;
  }

  template <class T>
  Form& set(const char* name, hyfft_status (*setter)(Raw*, const T*)) {
    const char* expected = std::is_same_v<T, bool> ? "three bools" : "one value for each of three axes";
    setter(handle_.get(), member<std::array<T, 3>>(members_, name, expected).data());
    return *this;
  }

  Form& set(const char* name, hyfft_status (*setter)(Raw*, size_t, const int*)) {
    const auto list = member<std::vector<int>>(members_, name, "a list");
    setter(handle_.get(), list.size(), list.data());
    return *this;
  }

  template <class T>
  Form& set(const char* name, hyfft_status (*setter)(Raw*, size_t, const T*)) {
    constexpr bool has_boxes = std::is_same_v<T, hyfft_box>;
    using Given = std::vector<std::conditional_t<has_boxes, Box, Layout>>;
    std::vector<T> list;
    for (const auto& entry : member<Given>(members_, name, has_boxes ? "a list of Box" : "a list of Layout"))
      list.push_back(to_c(entry));
    setter(handle_.get(), list.size(), list.data());
    return *this;
  }

  Handle<Raw> done() { return std::move(handle_); }

 private:
  nb::dict members_;
  Handle<Raw> handle_;
};

inline Handle<hyfft_options> make_options(const nb::dict& given) {
  Handle<hyfft_options> options(hyfft_options_destroy, hyfft_options_create);
  for (const auto [name, value] : given) {
    if (value.is_none()) continue;
    const nb::str text =
        nb::isinstance<nb::bool_>(value) ? nb::str(nb::cast<bool>(value) ? "on" : "off") : nb::str(value);
    hyfft_options_set(options.get(), nb::str(name).c_str(), text.c_str());
  }
  return options;
}

inline Handle<hyfft_problem> make_problem(const nb::dict& members) {
  return Form(hyfft_problem_destroy, hyfft_problem_create, members)
      .set("field", hyfft_problem_set_field)
      .set("spectrum", hyfft_problem_set_spectrum)
      .set("scaling", hyfft_problem_set_scaling)
      .set("in_place", hyfft_problem_set_in_place)
      .set("overwrite_input", hyfft_problem_set_overwrite_input)
      .set("multipliers", hyfft_problem_set_multipliers)
      .set("batch", hyfft_problem_set_batch)
      .set("kept", hyfft_problem_set_kept)
      .set("support", hyfft_problem_set_support)
      .set("workspace_limit", hyfft_problem_set_workspace_limit)
      .set("borrows_scratch", hyfft_problem_set_borrows_scratch)
      .set("kinds", hyfft_problem_set_kinds)
      .set("halved_axis", hyfft_problem_set_halved_axis)
      .set("transposes_1d", hyfft_problem_set_transposes_1d)
      .set("computing_parts", hyfft_problem_set_computing_parts)
      .set("wire", hyfft_problem_set_wire)
      .done();
}

inline Handle<hyfft_reshape_problem> make_reshape_problem(const nb::dict& members) {
  return Form(hyfft_reshape_problem_destroy, hyfft_reshape_problem_create, members)
      .set("source", hyfft_reshape_problem_set_source)
      .set("target", hyfft_reshape_problem_set_target)
      .set("batch", hyfft_reshape_problem_set_batch)
      .done();
}

inline Handle<hyfft_halo_problem> make_halo_problem(const nb::dict& members) {
  return Form(hyfft_halo_problem_destroy, hyfft_halo_problem_create, members)
      .set("arrays", hyfft_halo_problem_set_arrays)
      .set("owned", hyfft_halo_problem_set_owned)
      .set("periodic", hyfft_halo_problem_set_periodic)
      .set("batch", hyfft_halo_problem_set_batch)
      .done();
}

inline Handle<hyfft_pme_problem> make_pme_problem(const nb::dict& members) {
  return Form(hyfft_pme_problem_destroy, hyfft_pme_problem_create, members)
      .set("grid", hyfft_pme_problem_set_grid)
      .set("order", hyfft_pme_problem_set_order)
      .set("borrows_multiplier", hyfft_pme_problem_set_borrows_multiplier)
      .set("in_place", hyfft_pme_problem_set_in_place)
      .set("computing_parts", hyfft_pme_problem_set_computing_parts)
      .set("wire", hyfft_pme_problem_set_wire)
      .done();
}

inline Handle<hyfft_atoms_problem> make_atoms_problem(const nb::dict& members) {
  return Form(hyfft_atoms_problem_destroy, hyfft_atoms_problem_create, members)
      .set("most_atoms", hyfft_atoms_problem_set_most_atoms)
      .set("order", hyfft_atoms_problem_set_order)
      .set("boxes", hyfft_atoms_problem_set_boxes)
      .set("stray", hyfft_atoms_problem_set_stray)
      .set("interaction", hyfft_atoms_problem_set_interaction)
      .set("computing_parts", hyfft_atoms_problem_set_computing_parts)
      .done();
}

}  // namespace hyfft::python
