// What is said about cuFFT's plans.
#pragma once

#include <fmt/format.h>

#include <hyfft/types.hpp>
#include <string>
#include <string_view>
#include <utility>

#include "bindings/cufft/shape.hpp"

namespace hyfft::cufft {

/// An error for which cuFFT has a code.
class Refusal : public Error {
 public:
  template <class... Arguments>
  Refusal(cufftResult code, fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : Error(fmt::format(format, std::forward<Arguments>(arguments)...)), status(code) {}

  cufftResult status;
};

/// Whether a setting's variable holds this word, in any case and with any blanks around it.
bool is_set_to(const char* variable, std::string_view word);

/// These print a line to stderr, if HYFFT_LOG allows it.
void log_info(const std::string& text);
void log_warning(const std::string& text);

/// Prints the exception that is being handled, and returns its code, or `otherwise` if it has none.
cufftResult report_error(cufftResult otherwise);

/// As in "R2C of 48x48x64, in a batch of 3".
std::string describe(const Shape& shape);

}  // namespace hyfft::cufft
