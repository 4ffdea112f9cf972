// All that the planner knows of the hardware, so tests can describe machines that they do not have. When a
// schedule is written, a whole IPC group counts as one rank.
#pragma once

#include <algorithm>
#include <hyfft/options.hpp>
#include <vector>

namespace hyfft::planner {

/// The number of streams of a part, unless a setting says otherwise.
constexpr int usual_streams = 4;

/// How many parts each rank has, which every rank knows. Parts are numbered globally, rank by rank.
class Machine {
 public:
  explicit Machine(const std::vector<int>& parts_per_rank) : first_parts_{0} {
    for (const int parts : parts_per_rank) first_parts_.push_back(first_parts_.back() + parts);
  }

  [[nodiscard]] int ranks() const { return static_cast<int>(first_parts_.size()) - 1; }
  [[nodiscard]] int parts() const { return first_parts_.back(); }
  /// The global number of a rank's first part. `first_part(ranks())` is the number of all parts.
  [[nodiscard]] int first_part(int rank) const { return first_parts_[rank]; }
  [[nodiscard]] int parts_of(int rank) const { return first_part(rank + 1) - first_part(rank); }
  [[nodiscard]] int rank_of(int part) const {
    return static_cast<int>(std::ranges::upper_bound(first_parts_, part) - first_parts_.begin()) - 1;
  }

 private:
  std::vector<int> first_parts_;
};

/// What a rank knows only of itself. Here its parts have local numbers, which start from 0.
struct Rank {
  int number = 0;
  /// `links[from][to]` says how one of its parts reaches another. No link is `automatic`, and that of a part
  /// to itself is `store`.
  std::vector<std::vector<Peer>> links{};
  MpiRoute route = MpiRoute::direct;
  int streams = 1;
  /// For each part, the part through whose memory its messages pass on the gateway route. If it is empty,
  /// that is part 0 for all.
  std::vector<int> gateways{};
  /// For each part, a number that only the parts on its physical device share. If it is empty, all share one.
  std::vector<int> devices{};
  bool may_pad_rows = false;  ///< see `padding.hpp`

  [[nodiscard]] int gateway_of(int part) const { return gateways.empty() ? 0 : gateways[part]; }
  [[nodiscard]] int parts() const { return static_cast<int>(links.size()); }
};

}  // namespace hyfft::planner
