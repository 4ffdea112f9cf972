// What one rank's memory holds during a dataflow check.
#pragma once

#include <optional>
#include <vector>

#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// What has been done to the input to produce some data.
struct Provenance {
  Axes transformed{};  ///< in a convolution, counted anew after the multiplication
  double scale = 1;
  std::optional<int> multiplier{};

  bool operator==(const Provenance&) const = default;
};

class Contents {
 public:
  explicit Contents(const Schedule& schedule) : schedule_(schedule), buffers_(schedule.buffers.size()) {}

  /// Returns nothing unless the whole region holds data, all with the same provenance.
  [[nodiscard]] std::optional<Provenance> read(const Region& region) const;
  void write(const Region& region, Provenance provenance);
  /// Marks that memory as holding no valid data.
  void invalidate(const Access& written);

 private:
  struct WrittenRegion {
    Access access;
    Provenance provenance;
    std::vector<Access> overwrites{};  // later writes to some of its memory
  };

  const Schedule& schedule_;
  std::vector<std::vector<WrittenRegion>> buffers_;
};

}  // namespace hyfft::planner
