#include "framework/planner/computing_parts.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"

namespace hyfft::planner {
namespace {

// With fewer points, launching a part's kernels and waiting for them takes longer than the transform itself.
constexpr Index least_points_for_a_part = Index{1} << 17;
// Distributing a grid that lies on one part adds three exchanges, which only pay off if the shares are large.
constexpr Index least_points_for_a_helper = Index{1} << 22;

/// In order of preference: parts that hold data, other named parts, helpers on ranks that have named parts,
/// and helpers on the other ranks.
enum class PartRole { holder, named, near_helper, far_helper };

struct EligiblePart {
  PartRole role;
  int rank;
  int part = 0;  ///< its local number; a helper gets one when it is chosen

  [[nodiscard]] bool is_helper() const { return role >= PartRole::near_helper; }
};

using EligibleParts = std::vector<EligiblePart>;

class PartSelector {
 public:
  PartSelector(const Task& task, const CandidateParts& candidate_parts)
      : task_(task), named_(candidate_parts.named), sharing_gains_(candidate_parts.sharing_gains) {
    for (int rank = 0; rank < named_.ranks(); ++rank) {
      const int parts = named_.parts_of(rank);
      for (int part = 0; part < parts; ++part)
        all_.push_back(
            {holds_data(named_.first_part(rank) + part) ? PartRole::holder : PartRole::named, rank, part});
      all_.insert(all_.end(), candidate_parts.spare[rank],
                  {parts > 0 ? PartRole::near_helper : PartRole::far_helper, rank});
    }
    std::ranges::stable_sort(all_, {}, &EligiblePart::role);
  }

  [[nodiscard]] PartSelection take(int wanted) const {
    if (wanted < 1 || wanted > std::ssize(all_)) {
      fail(
          "Problem::computing_parts is {}, but the layouts and the context have {} parts between them; ask "
          "for 1 to that many, or for 0 to let the plan choose",
          wanted, all_.size());
    }
    return selection_of(first(wanted), fmt::format("Problem::computing_parts is {}", wanted));
  }

  [[nodiscard]] PartSelection choose() const {
    if (named_.parts() == 0)
      return selection_of(all_, "both sides are open, which distributes them over the context");
    if (std::ranges::count(all_, PartRole::holder, &EligiblePart::role) == 1) return choose_for_one_holder();

    PartSelection everyone = selection_of(first(named_.parts()), "the layouts name them");
    const Index enough = std::max<Index>(points() / least_points_for_a_part, 1);
    if (enough >= named_.parts()) return everyone;
    PartSelection few = selection_of(first(enough), "the grid is small");
    return few.decomposition.stages.size() <= everyone.decomposition.stages.size() ? std::move(few)
                                                                                   : std::move(everyone);
  }

 private:
  [[nodiscard]] Index points() const { return Box{{}, task_.size}.volume() * task_.batch; }
  [[nodiscard]] EligibleParts first(Index count) const { return {all_.begin(), all_.begin() + count}; }

  [[nodiscard]] bool holds_data(int part) const {
    const auto has_box = [&](const std::vector<Block>& side) { return !side.empty() && !side[part].empty(); };
    return has_box(task_.field) || has_box(task_.spectrum);
  }

  [[nodiscard]] PartSelection choose_for_one_holder() const {
    EligibleParts near = all_;
    std::erase_if(near, [&](const EligiblePart& candidate) { return candidate.rank != all_.front().rank; });
    if (near.size() == 1) return selection_of(near, "the grid lies on it");
    if (points() / std::ssize(near) < least_points_for_a_helper)
      return selection_of(first(1), "the grid lies on it, and is too small to share out");
    PartSelection alone =
        selection_of(first(1), "the grid lies on it, and no gain is predicted from sharing it out");
    PartSelection shared =
        selection_of(near, "the grid lies on one part, and all of its rank's are predicted to be faster");
    return !sharing_gains_ || sharing_gains_(shared, alone) ? std::move(shared) : std::move(alone);
  }

  // Numbers the chosen parts and finds their decomposition. If that leaves helpers idle, it tries again
  // without them, since every part adds to the time of a call.
  [[nodiscard]] PartSelection selection_of(const EligibleParts& chosen, const std::string& reason) const {
    std::vector<int> counts(named_.ranks());
    for (int rank = 0; rank < named_.ranks(); ++rank) counts[rank] = named_.parts_of(rank);
    EligibleParts numbered = chosen;
    for (EligiblePart& candidate : numbered) {
      if (candidate.is_helper()) candidate.part = counts[candidate.rank]++;
    }
    PartSelection selection{.machine = Machine(counts), .reason = reason};
    selection.task = task_for(numbered, selection.machine);
    selection.decomposition = choose_decomposition(selection.task, selection.machine);

    const auto is_idle = [&](const EligiblePart& candidate) {
      return !may_keep_arrays(candidate) &&
             !selection.decomposition.computes_on(number_of(candidate, selection.machine));
    };
    return std::erase_if(numbered, is_idle) == 0 ? std::move(selection) : selection_of(numbered, reason);
  }

  [[nodiscard]] Task task_for(const EligibleParts& chosen, const Machine& machine) const {
    Task task = task_;
    task.field = widened(task_.field, machine);
    task.spectrum = widened(task_.spectrum, machine);
    for (const EligiblePart& candidate : chosen) {
      task.computing.push_back(number_of(candidate, machine));
      if (may_keep_arrays(candidate)) task.owning_parts.push_back(task.computing.back());
    }
    std::ranges::sort(task.computing);
    std::ranges::sort(task.owning_parts);
    return task;
  }

  /// Renumbers the boxes of one side for `machine`, in which the helpers have empty boxes.
  [[nodiscard]] std::vector<Block> widened(const std::vector<Block>& side, const Machine& machine) const {
    if (side.empty()) return {};
    std::vector<Block> boxes(machine.parts());
    for (int rank = 0; rank < machine.ranks(); ++rank)
      std::copy_n(side.begin() + named_.first_part(rank), named_.parts_of(rank),
                  boxes.begin() + machine.first_part(rank));
    return boxes;
  }

  [[nodiscard]] bool may_keep_arrays(const EligiblePart& candidate) const {
    return !candidate.is_helper() || named_.parts() == 0;
  }

  static int number_of(const EligiblePart& candidate, const Machine& machine) {
    return machine.first_part(candidate.rank) + candidate.part;
  }

  const Task& task_;
  const Machine& named_;
  const SharingGains& sharing_gains_;
  EligibleParts all_;  // sorted by role
};

}  // namespace

PartSelection choose_computing_parts(const Task& task, const CandidateParts& candidate_parts, int wanted) {
  const PartSelector selector(task, candidate_parts);
  return wanted == 0 ? selector.choose() : selector.take(wanted);
}

}  // namespace hyfft::planner
