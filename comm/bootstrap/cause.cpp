#include "comm/bootstrap/cause.hpp"

#include <fmt/format.h>

#include <new>
#include <string_view>

namespace hyfft {

Cause Cause::current() noexcept {
  Cause cause;
  const auto write = [&](std::string_view text) { text.copy(cause.text_.data(), cause.text_.size() - 1); };
  try {
    throw;
  } catch (const PeerError& error) {
    write(error.what());
    cause.is_final_ = true;
  } catch (const std::bad_alloc&) {
    write("out of memory on the host; use more nodes or a smaller grid");
  } catch (const std::exception& error) {
    write(error.what());
  } catch (...) {
    write("an exception of an unknown type was thrown");
  }
  return cause;
}

Cause Cause::blaming(int rank) const noexcept {
  if (is_final_) return *this;
  Cause cause;
  fmt::format_to_n(cause.text_.data(), cause.text_.size() - 1, "rank {}: {}", rank, text());
  cause.is_final_ = true;
  return cause;
}

std::optional<std::string> failure_of(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (...) {
    return Cause::current().text();
  }
}

}  // namespace hyfft
