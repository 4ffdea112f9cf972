#include "framework/planner/search.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

namespace hyfft::planner {
namespace {

/// A process grid: it cuts a grid of any size into `pieces[axis]` nearly equal slices along each axis.
struct ProcessGrid {
  Index3 pieces{};
  Order order = c_order;

  /// The parts in `computing` get one box each, and any other part gets an empty one.
  [[nodiscard]] Block box(const Index3& size, const std::vector<int>& computing, int part) const {
    const auto found = std::ranges::lower_bound(computing, part);
    if (found == computing.end() || *found != part) return {};
    return grid_piece(block_of({{}, size}), pieces, found - computing.begin(), order);
  }
};

/// A distribution that a stage could have: a process grid, or the boxes that the caller gave. There are
/// dozens of candidates, so none stores the boxes of all parts.
struct CandidateLayout {
  std::optional<ProcessGrid> process_grid;
  const std::vector<Block>* given = nullptr;  ///< the caller's boxes, if there is no `process_grid`
  Axes whole = all_axes;                      ///< the axes that no part's box divides
  Index largest = 0;                          ///< the volume of the largest box
  bool may_transform = true;
  std::vector<Block> sample{};  ///< the boxes of the sampled ranks

  /// Only the first box needs a look, since it is the largest along every axis.
  CandidateLayout(const ProcessGrid& even, const Index3& size) : process_grid(even) {
    take(grid_piece(block_of({{}, size}), even.pieces, 0), size);
  }
  CandidateLayout(const std::vector<Block>& boxes, const Index3& size) : given(&boxes) {
    for (const Block& box : boxes) take(box, size);
  }

  [[nodiscard]] bool is_on_one_part() const { return whole == all_axes; }

 private:
  void take(const Block& box, const Index3& size) {
    if (box.empty()) return;
    largest = std::max(largest, box.volume());
    for (int axis = 0; axis < grid_axes; ++axis) whole[axis] = whole[axis] && box.extent(axis) == size[axis];
  }
};

bool lie_on(const std::vector<Block>& boxes, const std::vector<int>& parts) {
  return std::ranges::count_if(parts, [&](int part) { return !boxes[part].empty(); }) ==
         std::ranges::count(boxes, false, &Block::empty);
}

// Lists the candidates in order of preference: slabs, then pencils, starting with the squarest process grid.
std::vector<CandidateLayout> slabs_and_pencils(const Task& task) {
  const Index3 size = task.unpruned_size();
  const Index parts = std::ssize(task.computing);
  std::vector<CandidateLayout> found;
  for (const Index3& pieces : {Index3{parts, 1, 1}, Index3{1, parts, 1}, Index3{1, 1, parts}})
    found.emplace_back(ProcessGrid{pieces}, size);

  std::vector<std::pair<Index, Index>> grids;
  for (Index rows = 2; rows < parts; ++rows) {
    if (parts % rows == 0) grids.emplace_back(rows, parts / rows);
  }
  std::ranges::stable_sort(grids, {}, [](const auto& grid) { return grid.first + grid.second; });
  for (const auto& [a, b] : grids) {
    for (const Order& order : {c_order, Order{3, 2, 1, 0}}) {
      for (const Index3& pieces : {Index3{a, b, 1}, Index3{a, 1, b}, Index3{1, a, b}}) {
        // Pencils that cut an axis of one point are only slabs on fewer parts.
        if (std::ranges::equal(pieces, size,
                               [](Index cuts, Index points) { return cuts == 1 || points > 1; }))
          found.emplace_back(ProcessGrid{pieces, order}, size);
      }
    }
  }
  return found;
}

// Estimates how many boxes shaped like `held` it takes to cover one shaped like `wanted`.
double count_sources(const Block& held, const Block& wanted) {
  Index count = 1;
  for (int axis = 0; axis < grid_axes; ++axis)
    count *= divide_up(wanted.extent(axis), std::max<Index>(held.extent(axis), 1));
  return static_cast<double>(count);
}

// Each of `axes` must be whole in some stage. Returns the volume of the largest box that some part must
// therefore hold, even with the best candidate for each axis.
Index unavoidable_load(const std::vector<CandidateLayout>& candidates, Axes axes) {
  Index unavoidable = std::ranges::min(candidates, {}, &CandidateLayout::largest).largest;
  for (int axis = 0; axis < grid_axes; ++axis) {
    if (!axes[axis]) continue;
    Index least = std::numeric_limits<Index>::max();
    for (const CandidateLayout& candidate : candidates) {
      if (candidate.whole[axis]) least = std::min(least, candidate.largest);
    }
    unavoidable = std::max(unavoidable, least);
  }
  return unavoidable;
}

/// What the search minimises among paths of one length.
enum class Objective { bytes, messages };

/// For each stage, the index of its layout in `options_` and the axes that it transforms.
using StagePath = std::vector<std::pair<int, Axes>>;

class Search {
 public:
  Search(const Task& task, const Machine& machine)
      : task_(task), machine_(machine), options_(slabs_and_pencils(task)) {
    // Drop the candidates that give a part at least twice the unavoidable load, or that put on one part what
    // several could share. Otherwise the whole grid on one part would always win, with the fewest exchanges.
    const Index unavoidable = unavoidable_load(options_, task.axes());
    const bool can_share = unavoidable < Box{{}, task.unpruned_size()}.volume();
    std::erase_if(options_, [&](const CandidateLayout& candidate) {
      return candidate.largest >= 2 * unavoidable || (can_share && candidate.is_on_one_part());
    });
    candidates_ = static_cast<int>(options_.size());

    const auto add_given = [&](const std::vector<Block>& boxes, const Index3& size) -> std::optional<int> {
      if (boxes.empty()) return std::nullopt;
      CandidateLayout& given = options_.emplace_back(boxes, size);
      given.may_transform = lie_on(boxes, task.computing) && !(can_share && given.is_on_one_part());
      return static_cast<int>(options_.size()) - 1;
    };
    field_ = add_given(task.field, task.field_size());
    spectrum_ = add_given(task.spectrum, task.spectrum_size());
    costs_.resize(options_.size() * options_.size());
    take_samples();
  }

  StagePath shortest() {
    StagePath path;
    for (std::size_t length = 1; path.empty(); ++length) path = best(length, Objective::bytes);
    return path;
  }

  /// The cheapest path with that many stages, or an empty one if there is none.
  StagePath best(std::size_t length, Objective objective) {
    length_ = length;
    objective_ = objective;
    extend(trivial_axes(), 0);
    return std::exchange(best_, {});
  }

  [[nodiscard]] StageBoxesList boxes_of(const StagePath& path) const {
    StageBoxesList stages;
    Axes done = trivial_axes();
    for (const auto& [option, axes] : path) {
      done |= axes;
      const Index3 size = task_.size_after(done);
      StageBoxes& stage = stages.emplace_back(StageBoxes{{}, axes});
      for (int part = 0; part < machine_.parts(); ++part)
        stage.boxes.push_back(box(options_[option], size, part));
    }
    return stages;
  }

 private:
  struct ExchangeCost {
    double elements = 0;
    double messages = 0;
  };

  [[nodiscard]] Axes trivial_axes() const { return all_axes & ~task_.axes(); }

  [[nodiscard]] Block box(const CandidateLayout& option, const Index3& size, int part) const {
    return option.process_grid ? option.process_grid->box(size, task_.computing, part)
                               : (*option.given)[part];
  }

  // Costs are summed over a sample of the ranks, which is enough to compare paths of the same length.
  void take_samples() {
    constexpr int sampled_ranks = 16;
    for (int rank = 0; rank < machine_.ranks(); rank += machine_.ranks() / sampled_ranks + 1) {
      sample_starts_.push_back(sample_starts_.back() + machine_.parts_of(rank));
      for (CandidateLayout& option : options_) {
        for (int part = machine_.first_part(rank); part < machine_.first_part(rank + 1); ++part)
          option.sample.push_back(box(option, task_.unpruned_size(), part));
      }
    }
  }

  // Tries every way to extend `path_` to exactly `length_` stages, depth first. `done` are the axes that it
  // has transformed so far, and `cost` is that of its exchanges.
  void extend(Axes done, double cost) {
    // A later path must be a tenth cheaper than the best so far, so that a slightly uneven grid still gets
    // the preferred layouts.
    if (!best_.empty() && cost >= 0.9 * best_cost_) return;
    if (path_.size() == length_) {
      if (done == all_axes && (length_ > 1 || can_stand_alone(path_[0].second))) {
        best_ = path_;
        best_cost_ = cost;
      }
      return;
    }
    const bool is_last = path_.size() + 1 == length_;
    std::optional<int> forced = is_last ? spectrum_ : std::nullopt;
    if (path_.empty() && field_) forced = field_;
    for (int option = forced.value_or(0); option < (forced ? *forced + 1 : candidates_); ++option) {
      for (const Axes axes : list_transformable(options_[option], done)) {
        if (!forced && axes.none() && task_.axes().any()) continue;
        if (is_last && (done | axes) != all_axes) continue;
        const ExchangeCost added = path_.empty() ? ExchangeCost{} : exchange_cost(path_.back().first, option);
        path_.emplace_back(option, axes);
        extend(done | axes,
               cost + (objective_ == Objective::bytes ? added.elements * share_held(done) : added.messages));
        path_.pop_back();
      }
    }
  }

  /// The sets of axes that a stage can transform in that layout, starting with the largest. It may leave a
  /// padded axis to a later stage, since the grid is smaller until then. While the data is real, a Fourier
  /// axis can only be transformed together with the halved one.
  [[nodiscard]] std::vector<Axes> list_transformable(const CandidateLayout& layout, Axes done) const {
    const int halved = task_.transforms.halved;
    const Axes possible = layout.may_transform ? layout.whole & ~done : Axes();
    const unsigned long optional = (possible & task_.padded_axes()).to_ulong();
    std::vector<Axes> sets;
    for (unsigned long left = 0; left <= optional; ++left) {
      if ((left & ~optional) != 0) continue;
      const Axes axes = possible & ~Axes(left);
      const bool stays_real = task_.halves() && !done[halved] && !axes[halved];
      sets.push_back(stays_real ? axes & ~task_.transforms.fourier_axes() : axes);
    }
    return sets;
  }

  /// The share of the padded grid that exists once those axes have been transformed.
  [[nodiscard]] double share_held(Axes done) const {
    double share = 1;
    for (int axis = 0; axis < grid_axes; ++axis) {
      if (!done[axis])
        share *= static_cast<double>(task_.field_size()[axis]) / static_cast<double>(task_.size[axis]);
    }
    return share;
  }

  // Whether a single stage that transforms `axes` can be the whole path. It has both the field's boxes and
  // the spectrum's, so these may differ only along those axes. In place it must transform something, since a
  // copy between two layouts of the same memory would race with itself.
  [[nodiscard]] bool can_stand_alone(Axes axes) const {
    if (task_.in_place && axes.none()) return false;
    const auto are_alike = [&](const Block& field, Block spectrum) {
      for (int axis = 0; axis < grid_axes && !spectrum.empty(); ++axis) {
        if (axes[axis]) spectrum.upper[axis] = task_.field_size()[axis];
      }
      return field == spectrum;
    };
    return !field_ || !spectrum_ || std::ranges::equal(task_.field, task_.spectrum, are_alike);
  }

  // Estimates the exchange between two options. `elements` counts those that move to another part, with a
  // surcharge if they also move to another rank. `messages` counts the boxes that come from other ranks.
  ExchangeCost exchange_cost(int from, int to) {
    constexpr double network_surcharge = 3;
    std::optional<ExchangeCost>& cost = costs_[from * options_.size() + to];
    if (cost) return *cost;
    ExchangeCost sum;
    const std::vector<Block>& held = options_[from].sample;
    for (std::size_t rank = 0; rank + 1 < sample_starts_.size(); ++rank) {
      const int first = sample_starts_[rank];
      const int last = sample_starts_[rank + 1];
      for (int receiver = first; receiver < last; ++receiver) {
        const Block& wanted = options_[to].sample[receiver];
        sum.elements += (1 + network_surcharge) * static_cast<double>(wanted.volume());
        double far_sources = count_sources(held[receiver], wanted);
        for (int sender = first; sender < last; ++sender) {
          const auto near = static_cast<double>(intersect(held[sender], wanted).volume());
          sum.elements -= (network_surcharge + (sender == receiver ? 1 : 0)) * near;
          if (near > 0) --far_sources;
        }
        sum.messages += std::max(far_sources, 0.0);
      }
    }
    return cost.emplace(sum);
  }

  const Task& task_;
  const Machine& machine_;
  std::vector<CandidateLayout> options_;  // the candidates, followed by the sides that the caller gave
  int candidates_ = 0;
  std::optional<int> field_;
  std::optional<int> spectrum_;
  std::vector<int> sample_starts_{0};  // where each sampled rank starts in `sample`, and the end
  std::vector<std::optional<ExchangeCost>> costs_;

  std::size_t length_ = 0;
  Objective objective_ = Objective::bytes;
  StagePath path_;
  StagePath best_;
  double best_cost_ = 0;
};

}  // namespace

StageBoxesList find_shortest_stages(const Task& task, const Machine& machine) {
  Search search(task, machine);
  return search.boxes_of(search.shortest());
}

std::vector<StageBoxesList> list_candidate_stages(const Task& task, const Machine& machine) {
  Search search(task, machine);
  std::vector<StagePath> paths{search.shortest()};
  // An exchange more can only pay by sparing the network.
  if (const std::size_t least = paths[0].size(); least > 1 && machine.ranks() > 1 && task.axes().any()) {
    for (const std::size_t length : {least, least + 1}) {
      for (const Objective objective : {Objective::bytes, Objective::messages}) {
        StagePath path = search.best(length, objective);
        if (!path.empty() && std::ranges::count(paths, path) == 0) paths.push_back(std::move(path));
      }
    }
  }
  std::vector<StageBoxesList> all(paths.size());
  std::ranges::transform(paths, all.begin(), [&](const StagePath& path) { return search.boxes_of(path); });
  return all;
}

}  // namespace hyfft::planner
