#include "bindings/cufft/messages.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <sstream>

#include "bindings/cufft/transform.hpp"

namespace hyfft::cufft {

bool is_set_to(const char* variable, std::string_view word) {
  const char* text = std::getenv(variable);
  std::string value;
  std::istringstream(text == nullptr ? "" : text) >> value;
  return std::ranges::equal(value, word, {}, [](unsigned char letter) { return std::tolower(letter); });
}

void log_info(const std::string& text) {
  if (is_set_to("HYFFT_LOG", "info")) std::fprintf(stderr, "hyfft: %s\n", text.c_str());
}

void log_warning(const std::string& text) {
  if (!is_set_to("HYFFT_LOG", "off")) std::fprintf(stderr, "hyfft: warning: %s\n", text.c_str());
}

cufftResult report_error(cufftResult otherwise) {
  try {
    throw;
  } catch (const std::exception& error) {
    if (!is_set_to("HYFFT_LOG", "off")) std::fprintf(stderr, "hyfft: error: %s\n", error.what());
    const auto* refusal = dynamic_cast<const Refusal*>(&error);
    return refusal == nullptr ? otherwise : refusal->status;
  }
}

std::string describe(const Shape& shape) {
  const std::optional type = Type::of(shape.type);
  return fmt::format("{} of {}{}", type ? type->name : "a transform",
                     fmt::join(shape.lengths.end() - shape.rank, shape.lengths.end(), "x"),
                     shape.batch == 1 ? "" : fmt::format(", in a batch of {}", shape.batch));
}

}  // namespace hyfft::cufft
