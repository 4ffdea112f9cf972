// All that the planner knows of the hardware, so tests can describe machines that they do not have. When a
// schedule is written, a whole IPC group counts as one rank.
#pragma once

#include <algorithm>
#include <hyfft/options.hpp>
#include <hyfft/types.hpp>
#include <vector>

namespace hyfft::planner {

/// The number of streams of a part, unless a setting says otherwise.
constexpr int usual_streams = 4;

/// How many parts each rank has, which every rank knows. Parts are numbered globally, rank by rank.
///
/// Messages go between endpoints, each of which is some consecutive parts of one rank. Under MPI those are
/// the parts of one process, so an IPC group has an endpoint for each member. Under NCCL each part is one.
class Machine {
 public:
  /// Each rank is one endpoint.
  explicit Machine(const std::vector<int>& parts_per_rank) : Machine(parts_per_rank, parts_per_rank) {}
  Machine(const std::vector<int>& parts_per_rank, const std::vector<int>& parts_per_endpoint)
      : first_parts_(starts_of(parts_per_rank)), endpoint_first_parts_(starts_of(parts_per_endpoint)) {}

  [[nodiscard]] int ranks() const { return static_cast<int>(first_parts_.size()) - 1; }
  [[nodiscard]] int parts() const { return first_parts_.back(); }
  /// The global number of a rank's first part. `first_part(ranks())` is the number of all parts.
  [[nodiscard]] int first_part(int rank) const { return first_parts_[rank]; }
  [[nodiscard]] int parts_of(int rank) const { return first_part(rank + 1) - first_part(rank); }
  [[nodiscard]] int rank_of(int part) const { return run_of(part, first_parts_); }

  [[nodiscard]] int endpoints() const { return static_cast<int>(endpoint_first_parts_.size()) - 1; }
  [[nodiscard]] int first_part_of_endpoint(int endpoint) const { return endpoint_first_parts_[endpoint]; }
  [[nodiscard]] int parts_of_endpoint(int endpoint) const {
    return first_part_of_endpoint(endpoint + 1) - first_part_of_endpoint(endpoint);
  }
  [[nodiscard]] int endpoint_of(int part) const { return run_of(part, endpoint_first_parts_); }

 private:
  static std::vector<int> starts_of(const std::vector<int>& lengths) {
    std::vector<int> starts{0};
    for (const int length : lengths) starts.push_back(starts.back() + length);
    return starts;
  }
  static int run_of(int part, const std::vector<int>& starts) {
    return static_cast<int>(std::ranges::upper_bound(starts, part) - starts.begin()) - 1;
  }

  std::vector<int> first_parts_;
  std::vector<int> endpoint_first_parts_;
};

/// What a rank knows only of itself. Here its parts have local numbers, which start from 0.
struct Rank {
  int number = 0;
  /// `links[from][to]` says how one of its parts reaches another. No link is `automatic`, and that of a part
  /// to itself is `store`.
  std::vector<std::vector<Peer>> links{};
  MpiRoute route = MpiRoute::direct;
  int streams = 1;
  /// For each part, a number that only the parts on its physical device share. If it is empty, all share one.
  std::vector<int> devices{};
  bool may_pad_rows = false;  ///< see `padding.hpp`
  /// No message is cut into smaller ones than this, which cross a link in the time that it takes to post one.
  /// All ranks have the same.
  Index least_message_bytes = Index{128} << 10;

  [[nodiscard]] int parts() const { return static_cast<int>(links.size()); }
};

}  // namespace hyfft::planner
