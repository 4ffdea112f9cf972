// What the commands share.
#pragma once

#include <fmt/format.h>

#include <complex>
#include <functional>
#include <hyfft/hyfft.hpp>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace app {

using hyfft::Box;
using hyfft::Index;
using hyfft::Index3;

/// One number for each of the user's axes, of which there are up to three.
using Extents = std::vector<Index>;

/// Extends to three axes, with `filler` on those that come before the user's.
Index3 padded(const Extents& extents, Index filler);
Extents last_axes(const Index3& extents, std::size_t count);

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw hyfft::Error(fmt::format(format, std::forward<Arguments>(arguments)...));
}

bool is_root();
bool is_on_gpus(const hyfft::Context& context);

/// Collective. Returns the text of rank `from` on every rank.
std::string broadcast(std::string text, int from = 0, MPI_Comm ranks = MPI_COMM_WORLD);

/// Collective. Runs `work`, which must not be collective itself. If it throws on any rank, all ranks throw
/// that rank's message.
void on_all_ranks(const std::function<void()>& work, MPI_Comm ranks = MPI_COMM_WORLD);

/// Prints to stdout, on rank 0 only.
void print(const std::string& text);

/// Formats the warnings of a context's report.
std::string describe_warnings(const std::vector<std::string>& warnings);

/// Rounds to `T`. A real `T` takes the real part.
template <class T>
T narrow(std::complex<double> value) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value.real());
  } else {
    return static_cast<T>(value);
  }
}

/// Calls `visitor` with a zero of the field's type, and returns its result.
template <class Visitor>
auto with_type(bool is_real, bool is_single, Visitor visitor) {
  if (is_real) return is_single ? visitor(float{}) : visitor(double{});
  return is_single ? visitor(std::complex<float>{}) : visitor(std::complex<double>{});
}

}  // namespace app
