#include "tests/checker/dataflow_check.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "base/fail.hpp"
#include "tests/checker/contents.hpp"

namespace hyfft::planner {
namespace {

class DataflowCheck {
 public:
  DataflowCheck(const std::vector<Schedule>& schedules, const Machine& machine,
                const Decomposition& decomposition)
      : schedules_(schedules),
        machine_(machine),
        decomposition_(decomposition),
        rounds_(schedules.front().rounds) {
    for (const Schedule& schedule : schedules) {
      const auto rank = static_cast<int>(contents_.size());
      contents_.emplace_back(schedule);
      first_parts_.push_back(first_parts_.back() + static_cast<int>(schedule.inputs.size()));
      for (const Region& input : held(rank, schedule.inputs, input_distribution()))
        contents_.back().write(input, {});
      first_nodes_.push_back(static_cast<int>(nodes_.size()));
      if (schedule.rounds != std::ssize(rounds_))
        fail("rank {} has {} rounds and rank 0 has {}: a deadlock", rank, schedule.rounds, rounds_.size());
      add_nodes(rank);
    }
    match_messages();
  }

  void run() {
    for (int node = 0; node < std::ssize(nodes_); ++node) {
      if (nodes_[node].missing == 0) ready_.push_back(node);
    }
    compute_all_that_can_be();
    // Assume only what every transport guarantees: rounds run one at a time, and only when all ranks are
    // ready.
    const auto is_ready = [&](int message) { return nodes_[message].missing == 0; };
    for (const std::vector<int>& round : rounds_) {
      if (!std::ranges::all_of(round, is_ready)) break;
      for (const int message : round) move(nodes_[message]);
      compute_all_that_can_be();
    }
    for (const StepNode& node : nodes_) {
      if (!node.is_finished) report(node.rank, *node.step, "never finishes: a deadlock");
    }
    for (int rank = 0; rank < std::ssize(schedules_); ++rank) check_outputs(rank);
  }

 private:
  struct StepNode {
    int rank;
    const Step* step;
    int missing = 0;  // steps that it still waits for
    std::vector<int> followers{};
    int partner = -1;  // the other end of a message
    bool is_finished = false;
  };

  /// Returns null if the decomposition has no stages.
  [[nodiscard]] const Distribution* input_distribution() const {
    return decomposition_.stages.empty() ? nullptr : &decomposition_.stages.front().before;
  }
  [[nodiscard]] const Distribution* output_distribution() const {
    return decomposition_.stages.empty() || !decomposition_.multipliers.empty()
               ? input_distribution()
               : &decomposition_.stages.back().after;
  }

  /// The regions of the caller's arrays that a rank's parts really hold. `arrays` consists of runs that have
  /// one array for each part.
  [[nodiscard]] Regions held(int rank, const Regions& arrays, const Distribution* distribution) const {
    const int parts = first_parts_[rank + 1] - first_parts_[rank];
    Regions regions;
    for (int i = 0; i < std::ssize(arrays); ++i) {
      if (arrays[i].box.empty()) continue;
      for (const Block& box : distribution != nullptr
                                  ? distribution->fragments(first_parts_[rank] + i % parts)
                                  : std::vector{arrays[i].box})
        regions.push_back({arrays[i].array, box});
    }
    return regions;
  }

  // Assumes only what the engine guarantees, so a part's steps run one after another.
  void add_nodes(int rank) {
    std::map<int, int> last_of_part;
    for (const Step& step : schedules_[rank].steps) {
      const auto node = static_cast<int>(nodes_.size());
      nodes_.push_back({rank, &step});
      const auto follow = [&](int earlier) {
        nodes_[earlier].followers.push_back(node);
        ++nodes_[node].missing;
      };
      for (const int wait : step.waits) follow(first_nodes_[rank] + wait);
      if (step.is_message()) {
        if (step.round < 0 || step.round >= std::ssize(rounds_)) report(rank, step, "is in no round");
        rounds_[step.round].push_back(node);
        continue;
      }
      if (last_of_part.contains(step.part)) follow(last_of_part[step.part]);
      last_of_part[step.part] = node;
    }
  }

  void match_messages() {
    std::map<std::tuple<int, int, int>, int> first_ends;
    for (int index = 0; index < std::ssize(nodes_); ++index) {
      StepNode& node = nodes_[index];
      if (!node.step->is_message()) continue;
      const bool sends = node.step->kind == Step::Kind::send;
      const auto [first, is_new] = first_ends.try_emplace(
          {sends ? node.rank : node.step->peer, sends ? node.step->peer : node.rank, node.step->number},
          index);
      if (is_new) continue;
      StepNode& other = nodes_[first->second];
      if (other.partner >= 0 || other.step->kind == node.step->kind) {
        report(node.rank, *node.step, "has the number of another message");
      }
      if (other.step->round != node.step->round)
        report(node.rank, *node.step, "is not in the round of its other end: a deadlock");
      if (!names_endpoint_of(node, other) || !names_endpoint_of(other, node))
        report(node.rank, *node.step, "names another endpoint than that of its other end");
      other.partner = index;
      node.partner = first->second;
    }
    for (const StepNode& node : nodes_) {
      if (node.step->is_message() && node.partner < 0)
        report(node.rank, *node.step, "has no matching message");
    }
  }

  [[nodiscard]] bool names_endpoint_of(const StepNode& message, const StepNode& partner) const {
    return machine_.endpoint_of(message.step->peer_part) ==
           machine_.endpoint_of(first_parts_[partner.rank] + partner.step->part);
  }

  void compute_all_that_can_be() {
    while (!ready_.empty()) {
      StepNode& node = nodes_[ready_.back()];
      ready_.pop_back();
      if (node.step->is_message()) continue;
      compute(node);
      finish(node);
    }
  }

  void move(StepNode& message) {
    if (message.step->kind == Step::Kind::send) deliver(message, nodes_[message.partner]);
    finish(message);
  }

  void finish(StepNode& node) {
    node.is_finished = true;
    for (const int follower : node.followers) {
      if (--nodes_[follower].missing == 0) ready_.push_back(follower);
    }
  }

  [[nodiscard]] Provenance read(const StepNode& node, const Region& region) const {
    const std::optional<Provenance> found = contents_[node.rank].read(region);
    if (!found) report(node.rank, *node.step, "reads what was not written");
    return *found;
  }

  void deliver(const StepNode& sender, const StepNode& receiver) {
    const Regions& from = sender.step->loads;
    const Regions& to = receiver.step->stores;
    if (!are_laid_out_alike(schedules_[sender.rank], from, schedules_[receiver.rank], to)) {
      report(sender.rank, *sender.step, "does not match what its receiver expects");
    }
    for (std::size_t i = 0; i < from.size(); ++i)
      contents_[receiver.rank].write(to[i], read(sender, from[i]));
  }

  void compute(const StepNode& node) {
    const Step& step = *node.step;
    if (step.has_atoms()) {
      for (const Region& array : step.stores) contents_[node.rank].write(array, {});
      for (const Region& array : step.loads) {
        if (const Provenance found = read(node, array); !found.multiplier || missing_axis(found.transformed))
          report(node.rank, step, "gathers from what is not the potential");
      }
      return;
    }
    if (step.has_operation()) {
      operate(node);
      return;
    }
    for (std::size_t i = 0; i < step.loads.size(); ++i) {
      Provenance result = read(node, step.loads[i]);
      result.scale *= step.scale;
      contents_[node.rank].write(step.stores[i], result);
    }
  }

  void operate(const StepNode& node) {
    const Step& step = *node.step;
    const Schedule& schedule = schedules_[node.rank];
    Provenance result = read(node, step.loads[0]);
    for (const Region& load : step.loads) {
      if (read(node, load) != result) report(node.rank, step, "mixes data of different histories");
    }
    if (!is_next_for(result, step)) report(node.rank, step, "is not the transform that its data needs");
    result.transformed = step.multipliers.empty() ? result.transformed | step.axes : step.axes;
    result.scale *= step.scale;

    if (const Access load = schedule.accesses(step)[0]; load.writes) contents_[node.rank].invalidate(load);
    for (std::size_t i = 0; i < step.stores.size(); ++i) {
      if (!step.multipliers.empty())
        result.multiplier =
            result_number(schedule, schedule.buffer_of(step.multipliers[i / step.loads.size()]).argument);
      contents_[node.rank].write(step.stores[i], result);
    }
  }

  [[nodiscard]] bool is_next_for(const Provenance& data, const Step& step) const {
    if (step.direction != (data.multiplier ? Direction::backward : decomposition_.direction)) return false;
    if (!step.multipliers.empty() && (data.multiplier || missing_axis(data.transformed | step.axes)))
      return false;
    if (!suits_four_step(data, step)) return false;
    const Block load = hull(step.loads);
    const Block store = hull(step.stores);
    const bool goes_on = step.direction == decomposition_.direction;
    const Block& before = goes_on ? load : store;
    const Block& other_end = goes_on ? store : load;
    const Block after = step.multipliers.empty() ? other_end : hull(step.multipliers);
    for (int axis = 0; axis < dimensions; ++axis) {
      const bool is_whole =
          before.extent(axis) == first_size_[axis] && after.extent(axis) == last_size_[axis];
      if (load.lower[axis] != store.lower[axis]) return false;
      if (step.axes[axis] ? !is_whole || data.transformed[axis] : load.upper[axis] != store.upper[axis])
        return false;
    }
    return true;
  }

  // In a four-step split, axis 1 is transformed by a step of its own, which also applies the twiddle factors.
  // That step comes first in a forward transform, and last in a backward one.
  [[nodiscard]] bool suits_four_step(const Provenance& data, const Step& step) const {
    if (!decomposition_.four_step) return step.four_step_twiddle == 0;
    const bool has_four_step_twiddle = step.axes[1];
    const bool comes_first = has_four_step_twiddle == (step.direction == Direction::forward);
    return step.axes.count() == 1 &&
           step.four_step_twiddle == (has_four_step_twiddle ? decomposition_.four_step->length() : 0) &&
           comes_first == data.transformed.none();
  }

  [[nodiscard]] std::optional<int> missing_axis(Axes transformed) const {
    for (int axis = 0; axis < grid_axes; ++axis) {
      if (decomposition_.axes[axis] && !transformed[axis]) return axis;
    }
    return std::nullopt;
  }

  static int result_number(const Schedule& schedule, int argument) {
    return argument / static_cast<int>(schedule.inputs.size());
  }

  void check_outputs(int rank) const {
    const Schedule& schedule = schedules_[rank];
    for (const Region& output : held(rank, schedule.outputs, output_distribution())) {
      const std::optional<Provenance> found = contents_[rank].read(output);
      if (!found) fail("rank {}: the output {} is not all written", rank, to_string(box_of(output.box)));
      if (const std::optional axis = missing_axis(found->transformed))
        fail("rank {}: axis {} is not transformed", rank, *axis);
      if (found->scale != decomposition_.scale) fail("rank {}: the output has the wrong scale", rank);
      const int number = result_number(schedule, schedule.buffer_of(output).argument);
      if (!decomposition_.multipliers.empty() && found->multiplier != number)
        fail("rank {}: output {} has not met its multiplier", rank, number);
    }
  }

  static Coordinates size_of_grid(const Distribution* distribution) {
    Block all;
    for (std::size_t part = 0; distribution != nullptr && part < distribution->boxes.size(); ++part)
      all = hull(all, distribution->boxes[part]);
    return all.upper;
  }

  const std::vector<Schedule>& schedules_;
  const Machine& machine_;
  const Decomposition& decomposition_;
  Coordinates first_size_ = size_of_grid(input_distribution());
  Coordinates last_size_ =
      size_of_grid(decomposition_.stages.empty() ? nullptr : &decomposition_.stages.back().after);
  std::vector<Contents> contents_;        // by rank
  std::vector<int> first_nodes_;          // by rank
  std::vector<int> first_parts_{0};       // by rank
  std::vector<std::vector<int>> rounds_;  // the nodes of their messages
  std::vector<StepNode> nodes_;
  std::vector<int> ready_;
};

}  // namespace

void check_dataflow(const std::vector<Schedule>& schedules, const Machine& machine,
                    const Decomposition& decomposition) {
  DataflowCheck(schedules, machine, decomposition).run();
}

bool are_laid_out_alike(const Schedule& first, const Regions& a, const Schedule& second, const Regions& b) {
  return std::ranges::equal(a, b, [&](const Region& from, const Region& to) {
    const Array& source = first.array_of(from);
    const Array& target = second.array_of(to);
    if (from.box != to.box || source.element != target.element || source.is_narrow != target.is_narrow)
      return false;
    for (int axis = 0; axis < dimensions; ++axis) {
      if (from.box.extent(axis) > 1 && source.strides[axis] != target.strides[axis]) return false;
    }
    return true;
  });
}

void report(int rank, const Step& step, std::string_view fault) {
  fail("rank {}, part {}: {} {}", rank, step.part, to_string(step), fault);
}

}  // namespace hyfft::planner
