// The layouts that the flag --layout can name.
#pragma once

#include <string>

#include "apps/common/grid.hpp"

namespace app {

/// Makes a problem with slabs, pencils, bricks or a single array on both sides. An empty `layout` leaves both
/// sides open.
hyfft::Problem make_problem(const hyfft::Context& context, const Grid& grid, const std::string& layout);

}  // namespace app
