// What one rank's memory holds during a dataflow check.
#pragma once

#include <optional>
#include <vector>

#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// What has been done to the input to get some data.
struct Provenance {
  Axes transformed{};  ///< since it was multiplied, if it was
  double scale = 1;
  std::optional<int> multiplier{};

  bool operator==(const Provenance&) const = default;
};

class Contents {
 public:
  explicit Contents(const Schedule& schedule) : schedule_(schedule), buffers_(schedule.buffers.size()) {}

  /// Nothing unless all of the region holds data, all of one provenance.
  [[nodiscard]] std::optional<Provenance> read(const Region& region) const;
  void write(const Region& region, Provenance provenance);
  /// Leaves that memory with no data.
  void invalidate(const Access& written);

 private:
  struct Patch {
    Access access;
    Provenance provenance;
    std::vector<Access> overwrites{};  // later writes to some of its memory
  };

  const Schedule& schedule_;
  std::vector<std::vector<Patch>> buffers_;
};

}  // namespace hyfft::planner
