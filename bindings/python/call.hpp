// The arrays and streams of one call, checked against what its plan expects.
#pragma once

#include <exception>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "bindings/python/status.hpp"
#include "bindings/python/view.hpp"

namespace hyfft::python {

/// What one argument of a call must be.
struct Side {
  using Array = std::tuple<hyfft_device, std::vector<hyfft_index>, std::vector<hyfft_index>>;

  std::string name;
  std::string dtype;
  std::vector<Array> arrays;  ///< the device, the shape and the strides of each
  bool is_overwritten;        ///< even where it is the input
};

/// What the arrays of a `Pme` have in common.
struct AtomSide {
  std::string dtype;
  std::vector<hyfft_device> devices;  ///< by box
};

/// What one of them must be.
struct AtomRole {
  const char* name = "";
  std::optional<hyfft_index> count{};
  bool has_components = false;
  bool is_written = false;
};

struct AtomArray {
  void* data;
  hyfft_index count;
  hyfft_index stride;
  hyfft_index component_stride;
  bool is_fixed_point;
};

/// Other ranks may be waiting for this one, and only the library can tell them of a mistake. So a call holds
/// back its first exception, enters the library with arguments that it refuses, and raises afterwards.
class Call {
 public:
  /// With None for `streams`, each of `devices` takes the current stream of the arrays' library. If a CUDA
  /// graph captures the call, `operation` and `borrowed`, which may be null, live as long as the graph.
  Call(const std::vector<hyfft_device>& devices, nb::handle operation, nb::handle borrowed,
       nb::handle streams);

  /// `given` is a list or a tuple of arrays, or a lone one. The result lasts as long as the call.
  hyfft_arrays reads(const Side& side, nb::handle given) { return take(side, given, side.is_overwritten); }
  hyfft_arrays writes(const Side& side, nb::handle given) { return take(side, given, true); }

  /// Takes one box's array from such a list. Use it within `attempt`.
  AtomArray take_atoms(const AtomSide& side, const AtomRole& role, nb::handle given, std::size_t box);

  template <class Work>
  void attempt(const Work& work) {
    try {
      work();
    } catch (const std::exception&) {
      if (!mistake_) mistake_ = std::current_exception();
    }
  }

  /// Calls `function(arguments..., stream_count, streams)`.
  template <class Function, class... Arguments>
  void run(const Function& function, Arguments... arguments) {
    if (mistake_) streams_.assign(devices_.size() + 1, nullptr);
    const hyfft_status status =
        without_gil(function, arguments..., streams_.size(), streams_.empty() ? nullptr : streams_.data());
    if (mistake_) std::rethrow_exception(mistake_);
    check(status);
    keep_for_graph();
  }

 private:
  hyfft_arrays take(const Side& side, nb::handle given, bool for_writing);
  template <class Check>
  const View& look_at(nb::handle array, const std::string& name, std::size_t index, bool for_writing,
                      const Check& check_view);
  void take_streams(nb::handle given);
  void follow(const Library& library);
  void keep_for_graph() const;

  const std::vector<hyfft_device>& devices_;
  nb::object operation_;
  nb::object borrowed_;
  bool follows_library_;
  std::vector<hyfft_stream> streams_;  ///< none: the library waits for the result
  std::optional<Library> library_;     ///< of the latest array
  std::vector<View> views_;
  std::vector<std::vector<void*>> pointers_;
  std::exception_ptr mistake_;
};

inline bool is_list(nb::handle given) {
  return nb::isinstance<nb::list>(given) || nb::isinstance<nb::tuple>(given);
}

}  // namespace hyfft::python
