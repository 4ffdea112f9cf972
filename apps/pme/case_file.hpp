// The case files of hyfft pme, as docs/program.md describes them.
#pragma once

#include <string>

#include "apps/pme/system.hpp"

namespace app {

/// `path` is used only in error messages.
System parse_case(const std::string& path, std::string text);

/// Collective. Every rank gets the whole system, or the same error.
System read_case(const std::string& path);

}  // namespace app
