// Whether a grid that lies on one part is transformed sooner if other parts share the work.
#pragma once

#include <optional>

#include "framework/model/hardware.hpp"
#include "framework/planner/computing_parts.hpp"

namespace hyfft::model {

/// Judges by the machine file, so that no GPU has to be opened. Without a file the links may be slow, and
/// even on the generic machine's the grid takes longer to leave and return than to be transformed. Sharing is
/// then never taken to gain. `peer` is the setting.
planner::SharingGains judge_sharing(const std::optional<Hardware>& hardware, Peer peer);

}  // namespace hyfft::model
