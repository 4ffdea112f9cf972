// The structs behind the C interface's handles, how a handle is made, and how its contents are passed to C++.
#pragma once

#include <hyfft/hyfft.h>

#include <hyfft/hyfft.hpp>
#include <memory>
#include <new>
#include <string>
#include <type_traits>
#include <utility>

#include "comm/bootstrap/communicator.hpp"
#include "framework/c/for_bindings.hpp"
#include "framework/c/status.hpp"
#include "framework/c/values.hpp"
#include "framework/setup/context_state.hpp"
#include "framework/setup/field_state.hpp"

namespace hyfft::c {

/// A struct of C++ that C fills in with setters.
template <class Value>
struct Form {
  Value value;
  std::string failure{};  ///< of the first setter that failed

  [[nodiscard]] const Value& read() const {
    if (!failure.empty()) throw Error(failure);
    return value;
  }
};

}  // namespace hyfft::c

// NOLINTBEGIN(readability-identifier-naming): these are C's names
struct hyfft_options : hyfft::c::Form<hyfft::Options> {};
struct hyfft_problem : hyfft::c::Form<hyfft::Problem> {};
struct hyfft_reshape_problem : hyfft::c::Form<hyfft::ReshapeProblem> {};
struct hyfft_halo_problem : hyfft::c::Form<hyfft::HaloProblem> {};
struct hyfft_pme_problem : hyfft::c::Form<hyfft::PmeProblem> {};
struct hyfft_atoms_problem : hyfft::c::Form<hyfft::AtomsProblem> {};

struct hyfft_context {
  hyfft::Context core;

  /// The communicator of the C++ context. The C interface's checks use it too, so that a rank learns of
  /// another's failure whether it waits in one of those or in the C++ call.
  [[nodiscard]] const hyfft::Communicator& ranks() const {
    return hyfft::detail::ContextState::of(core).communicator;
  }
};

struct hyfft_field {
  hyfft::detail::Field core;
};

struct hyfft_plan {
  hyfft::detail::Plan core;
  hyfft::detail::Element element;  ///< the field's
};

struct hyfft_reshape {
  hyfft::detail::Plan core;
};

struct hyfft_halo {
  hyfft::detail::Plan core;
};

struct hyfft_pme_solver {
  hyfft::detail::PmeSolver core;
};

struct hyfft_pme {
  hyfft::detail::Pme core;
};
// NOLINTEND(readability-identifier-naming)

namespace hyfft::c {

inline Options options_of(const hyfft_options* options) {
  return options == nullptr ? Options{} : options->read();
}

inline void require_result(const void* result) {
  if (result == nullptr) fail("the pointer for the result is null");
}

/// Collective. All of `ranks` get their handle, or none does. `ranks` may belong to `made`, so `made` is
/// moved only once they agree.
template <class Handle>
void deliver(Handle& made, const Communicator& ranks, Handle** result) {
  static_assert(std::is_nothrow_move_constructible_v<Handle>);
  std::unique_ptr<void, void (*)(void*)> room(nullptr, ::operator delete);
  ranks.agree([&] {
    require_result(result);
    room.reset(::operator new(sizeof(Handle)));
  });
  *result = new (room.release()) Handle(std::move(made));
}

/// The body of a C function that makes a context, a problem or options. `make` returns what stands behind the
/// handle.
template <class Handle, class Make>
hyfft_status hand_out(Handle** result, const Make& make, const char* function = __builtin_FUNCTION()) {
  if (result != nullptr) *result = nullptr;
  const auto work = [&] {
    Handle made{make()};
    if constexpr (std::is_same_v<Handle, hyfft_context>) {
      deliver(made, made.ranks(), result);
    } else {
      deliver(made, Communicator(), result);
    }
  };
  return guard(work, function);
}

/// The same for a field, or for what is made from a context.
template <class Maker, class Handle, class Make>
hyfft_status hand_out(const Maker* maker, Handle** result, const Make& make,
                      const char* function = __builtin_FUNCTION()) {
  if (result != nullptr) *result = nullptr;
  const auto work = [&] {
    Handle made{make()};
    if constexpr (std::is_same_v<Handle, hyfft_field>) {
      deliver(made, made.core.state().resources->communicator, result);
    } else {
      deliver(made, maker->ranks(), result);
    }
  };
  return guard(maker, work, function);
}

/// What C++ makes a plan, a reshape, a halo or a solver from.
template <class Value>
struct Request {
  detail::Element element{};
  Value problem{};
  Options options{};

  /// Collective. If one rank's arguments are not sound, every rank throws.
  Request(const hyfft_context& context, hyfft_type type, const Form<Value>* form,
          const hyfft_options* given) {
    context.ranks().agree([&] {
      element = element_of(type);
      problem = require(form, "problem")->read();
      options = options_of(given);
    });
  }
};

/// Collective. The same for PME, whose type must be real.
template <class Value>
Request<Value> make_real_request(const hyfft_context& context, hyfft_type type, const Form<Value>* form,
                                 const hyfft_options* options) {
  Request<Value> request(context, type, form, options);
  context.ranks().agree([&] {
    if (!is_real(request.element))
      fail("the type is {}, but a PME grid is real; use HYFFT_FLOAT or HYFFT_DOUBLE",
           name_of(request.element));
  });
  return request;
}

/// It never throws: the plan checks the list, and tells the other ranks if it is not sound.
inline detail::Pointers pointers_of(const hyfft_arrays& arrays) {
  if (arrays.field == nullptr) return {arrays.pointers, arrays.count};
  if (const FortranArray* array = fortran_array_in(arrays))
    return {.count = 1, .lone = array->address, .size = array->size};
  const detail::Field& field = arrays.field->core;
  return {field.pointers().data(), field.pointers().size(), nullptr, &field};
}

/// The streams of a call, if it has any. Use it as an argument only.
class CallStreams {
 public:
  CallStreams(std::size_t count, const hyfft_stream* streams) : list_{streams, count} {}
  operator const detail::Pointers*() const { return list_.list == nullptr ? nullptr : &list_; }

 private:
  detail::Pointers list_;
};

}  // namespace hyfft::c
