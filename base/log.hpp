// All that the library prints.
#pragma once

#include <string>

namespace hyfft {

/// Prints to stderr, unless this process has already printed the same warning.
void warn_once(const std::string& text);

void inform(const std::string& text);

}  // namespace hyfft
