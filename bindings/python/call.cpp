#include "bindings/python/call.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <hyfft/plan.hpp>

namespace hyfft::python {
namespace {

using Numbers = std::span<const hyfft_index>;

std::string to_text(Numbers numbers) {
  nb::list list;
  for (const hyfft_index number : numbers) list.append(number);
  return nb::repr(nb::tuple(list)).c_str();
}

std::string name_of(hyfft_device device) {
  return device == HYFFT_HOST ? "the host" : "GPU " + std::to_string(device);
}

// Axes of one point play no part: they may be left out or added, and libraries give them any stride.
bool agree(Numbers shape, Numbers values, Numbers other_shape, Numbers other_values) {
  for (std::size_t i = 0, j = 0;; ++i, ++j) {
    while (i < shape.size() && shape[i] == 1) ++i;
    while (j < other_shape.size() && other_shape[j] == 1) ++j;
    if (i == shape.size() || j == other_shape.size()) return i == shape.size() && j == other_shape.size();
    if (values[i] != other_values[j]) return false;
  }
}

void check_array(const View& view, const std::string& dtype, const Side::Array& expected) {
  const auto& [device, shape, strides] = expected;
  if (view.dtype != dtype) throw nb::type_error(("it holds " + view.dtype + "; expected " + dtype).c_str());

  std::string flaw;
  if (view.device != device) {
    flaw = "it is on " + name_of(view.device) + "; expected " + name_of(device);
  } else if (!agree(view.shape, view.shape, shape, shape)) {
    flaw = "it has the shape " + to_text(view.shape) + "; expected " + to_text(shape);
  } else if (!agree(view.shape, view.strides, shape, strides)) {
    flaw = "it has the strides " + to_text(view.strides) + "; expected " + to_text(strides) +
           ", in elements. Copy it, or plan for it with Layout.of";
  } else if (!view.is_writable) {
    flaw = "it is read-only; expected an array that the call may write to";
  }
  if (!flaw.empty()) throw nb::value_error(flaw.c_str());
}

// Forces may be integers, and are then in fixed point.
void check_atom_array(const View& view, const std::string& dtype, hyfft_device device, const AtomRole& role) {
  const bool may_be_fixed_point = role.has_components && role.is_written;
  if (view.dtype != dtype && (!may_be_fixed_point || view.dtype != "int64"))
    throw nb::type_error(
        ("it holds " + view.dtype + "; expected " + dtype + (may_be_fixed_point ? " or int64" : "")).c_str());

  const bool has_shape = view.shape.size() == (role.has_components ? 2 : 1) &&
                         (!role.has_components || view.shape[1] == 3) &&
                         role.count.value_or(view.shape[0]) == view.shape[0];
  std::string flaw;
  if (view.device != device) {
    flaw = "it is on " + name_of(view.device) + "; expected " + name_of(device);
  } else if (!has_shape) {
    flaw = "it has the shape " + to_text(view.shape) + "; expected (" +
           (role.count ? std::to_string(*role.count) : "atoms") + (role.has_components ? ", 3)" : ",)");
  } else if ((view.shape[0] > 1 && view.strides[0] <= 0) ||
             (view.shape[0] > 0 && role.has_components && view.strides[1] <= 0)) {
    flaw = "it has the strides " + to_text(view.strides) + "; expected positive ones. Copy it";
  } else if (!view.is_writable) {
    flaw = "it is read-only; expected an array that the call may write to";
  }
  if (!flaw.empty()) throw nb::value_error(flaw.c_str());
}

void require_count(nb::handle given, std::size_t expected, const char* name, const char* owner) {
  if (const std::size_t count = is_list(given) ? nb::len(given) : 1; count != expected) {
    throw nb::value_error(nb::str("the call has {} {} arrays; expected a list of {}, one for each {}")
                              .format(count, name, expected, owner)
                              .c_str());
  }
}

nb::object entry_of(nb::handle given, std::size_t index) {
  return is_list(given) ? nb::object(given[index]) : nb::borrow(given);
}

hyfft_stream stream_of(nb::handle given) {
  std::uintptr_t address = 0;
  if (nb::isinstance<nb::int_>(given) && nb::try_cast(given, address))
    return std::bit_cast<hyfft_stream>(address);
  if (!nb::hasattr(given, "__cuda_stream__")) {
    throw nb::type_error(
        nb::str("{!r} is no stream; expected one of CuPy or PyTorch, or an address").format(given).c_str());
  }
  const nb::object version_and_address = call_python([&] { return given.attr("__cuda_stream__")(); });
  return std::bit_cast<hyfft_stream>(nb::cast<std::uintptr_t>(version_and_address[1]));
}

}  // namespace

Call::Call(const std::vector<hyfft_device>& devices, nb::handle operation, nb::handle borrowed,
           nb::handle streams)
    : devices_(devices),
      operation_(nb::borrow(operation)),
      borrowed_(nb::borrow(borrowed)),
      follows_library_(streams.is_none()) {
  views_.reserve(3 * devices.size());
  if (!follows_library_) attempt([&] { take_streams(streams); });
}

void Call::take_streams(nb::handle given) {
  if (is_list(given)) {
    for (const nb::handle stream : given) streams_.push_back(stream_of(stream));
  } else {
    const bool has_one_device = std::ranges::adjacent_find(devices_, std::not_equal_to{}) == devices_.end();
    streams_.assign(has_one_device ? devices_.size() : 1, stream_of(given));
  }
}

template <class Check>
const View& Call::look_at(nb::handle array, const std::string& name, std::size_t index, bool for_writing,
                          const Check& check_view) {
  const bool is_new_library = !library_ || !library_->has(array);
  const Library& library = is_new_library ? library_.emplace(array) : *library_;
  try {
    check_view(views_.emplace_back(library.view(array, for_writing)));
  } catch (const nb::builtin_exception& error) {
    const std::string text = name + " array " + std::to_string(index) + ": " + error.what();
    throw nb::builtin_exception(error.type(), text.c_str());
  }
  if (is_new_library && follows_library_ && views_.back().device != HYFFT_HOST) follow(library);
  if (for_writing) library.mark_written(array);
  return views_.back();
}

hyfft_arrays Call::take(const Side& side, nb::handle given, bool for_writing) {
  std::vector<void*>& pointers = pointers_.emplace_back(side.arrays.size());
  attempt([&] {
    require_count(given, pointers.size(), side.name.c_str(), "layout");
    for (std::size_t i = 0; i < pointers.size(); ++i) {
      if (std::ranges::count(std::get<1>(side.arrays[i]), 0) > 0) continue;
      const auto check_view = [&](const View& view) { check_array(view, side.dtype, side.arrays[i]); };
      pointers[i] = look_at(entry_of(given, i), side.name, i, for_writing, check_view).data;
    }
  });
  return {pointers.size(), pointers.data(), nullptr};
}

AtomArray Call::take_atoms(const AtomSide& side, const AtomRole& role, nb::handle given, std::size_t box) {
  require_count(given, side.devices.size(), role.name, "box");
  const View& view = look_at(entry_of(given, box), role.name, box, role.is_written, [&](const View& found) {
    check_atom_array(found, side.dtype, side.devices[box], role);
  });
  const hyfft_index count = view.shape[0];
  return {view.data, count, count > 1 ? view.strides[0] : 1, role.has_components ? view.strides[1] : 1,
          view.dtype != side.dtype};
}

void Call::keep_for_graph() const {
  if (streams_.empty() || devices_.front() == HYFFT_HOST) return;
  if (detail::graph_lifetime(streams_.front()).expired()) return;
  call_python([&] {
    nb::module_::import_("hyfft._graphs")
        .attr("keep")(std::bit_cast<std::uintptr_t>(streams_.front()), operation_,
                      borrowed_.is_valid() ? borrowed_ : nb::none());
  });
}

void Call::follow(const Library& library) {
  std::vector<hyfft_stream> current(devices_.size());
  for (std::size_t i = 0; i < devices_.size(); ++i)
    current[i] =
        i > 0 && devices_[i] == devices_[i - 1] ? current[i - 1] : library.current_stream(devices_[i]);
  if (!streams_.empty() && streams_ != current) {
    throw nb::value_error(
        "the arrays belong to libraries whose current streams differ; order those, and pass `streams`");
  }
  streams_ = std::move(current);
}

}  // namespace hyfft::python
