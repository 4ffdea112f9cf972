// The text of an error, in a form that can be made and sent to other ranks even when memory has run out.
#pragma once

#include <array>
#include <functional>
#include <hyfft/types.hpp>
#include <optional>
#include <string>

namespace hyfft {

/// An error whose text is final: if one rank is at fault, the text already names it.
class PeerError : public Error {
 public:
  using Error::Error;
};

/// An error's text in a fixed buffer, which is short enough for MPI to send eagerly, without waiting for the
/// receiver.
class Cause {
 public:
  /// The cause of the exception that is being handled.
  static Cause current() noexcept;

  /// The same text with "rank N: " in front, unless it is already final.
  [[nodiscard]] Cause blaming(int rank) const noexcept;

  [[nodiscard]] const char* text() const { return text_.data(); }
  bool operator==(const Cause&) const = default;

 private:
  std::array<char, 1023> text_{};
  bool is_final_ = false;
};

/// Runs `work`, and returns the text of the exception that it throws, if any.
std::optional<std::string> failure_of(const std::function<void()>& work);

}  // namespace hyfft
