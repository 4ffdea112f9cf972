// Why something failed, in a form that can be made and sent when memory has run out.
#pragma once

#include <array>
#include <functional>
#include <hyfft/types.hpp>
#include <optional>
#include <string>

namespace hyfft {

/// An error whose text is final: it already names the rank at fault, if one is.
class PeerError : public Error {
 public:
  using Error::Error;
};

/// It is short enough for MPI to send without waiting for the receiver.
class Cause {
 public:
  /// Of the exception that is being handled.
  static Cause current() noexcept;

  /// With the rank in front, unless that would be a second one.
  [[nodiscard]] Cause blaming(int rank) const noexcept;

  [[nodiscard]] const char* text() const { return text_.data(); }
  bool operator==(const Cause&) const = default;

 private:
  std::array<char, 1023> text_{};
  bool is_final_ = false;
};

/// The text of what `work` throws, if it does.
std::optional<std::string> failure_of(const std::function<void()>& work);

}  // namespace hyfft
