// What the names that --layout takes stand for.
#pragma once

#include <string>

#include "apps/common/grid.hpp"

namespace app {

/// With slabs, pencils, bricks or one array on both sides; for an empty `layout`, with both left open.
hyfft::Problem make_problem(const hyfft::Context& context, const Grid& grid, const std::string& layout);

}  // namespace app
