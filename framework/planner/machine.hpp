// All that the planner knows of the hardware. Tests invent it. Where a schedule is written, a rank is an
// IPC group.
#pragma once

#include <algorithm>
#include <hyfft/options.hpp>
#include <vector>

namespace hyfft::planner {

/// Of a part, unless a setting says otherwise.
constexpr int usual_streams = 4;

/// What every rank knows. Parts are numbered rank by rank.
class Machine {
 public:
  explicit Machine(const std::vector<int>& parts_per_rank) : first_parts_{0} {
    for (const int parts : parts_per_rank) first_parts_.push_back(first_parts_.back() + parts);
  }

  [[nodiscard]] int ranks() const { return static_cast<int>(first_parts_.size()) - 1; }
  [[nodiscard]] int parts() const { return first_parts_.back(); }
  /// Also defined one past the last rank.
  [[nodiscard]] int first_part(int rank) const { return first_parts_[rank]; }
  [[nodiscard]] int parts_of(int rank) const { return first_part(rank + 1) - first_part(rank); }
  [[nodiscard]] int rank_of(int part) const {
    return static_cast<int>(std::ranges::upper_bound(first_parts_, part) - first_parts_.begin()) - 1;
  }

 private:
  std::vector<int> first_parts_;
};

/// What only one rank knows. Its parts are numbered from 0.
struct Rank {
  int number = 0;
  /// How one of its parts reaches another, as `links[from][to]`. Never automatic; `store` to itself.
  std::vector<std::vector<Peer>> links{};
  MpiRoute route = MpiRoute::direct;
  int streams = 1;
  std::vector<int> gateways{};  ///< of each part; none: part 0 is that of all

  [[nodiscard]] int gateway_of(int part) const { return gateways.empty() ? 0 : gateways[part]; }
  [[nodiscard]] int parts() const { return static_cast<int>(links.size()); }
};

}  // namespace hyfft::planner
