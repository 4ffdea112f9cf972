#include "tests/checker/checker.hpp"

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <string_view>
#include <utility>

#include "tests/checker/dataflow_check.hpp"
#include "tests/checker/message_check.hpp"

namespace hyfft::planner {
namespace {

bool covers_once(const Regions& pieces) {
  Index volume = 0;
  for (auto piece = pieces.begin(); piece != pieces.end(); ++piece) {
    const auto overlaps = [&](const Region& other) { return !intersect(piece->box, other.box).empty(); };
    if (std::any_of(pieces.begin(), piece, overlaps)) return false;
    volume += piece->box.volume();
  }
  return !pieces.empty() && volume == hull(pieces).volume();
}

/// The checks that need only one rank's schedule.
class RankCheck {
 public:
  RankCheck(const Schedule& schedule, const Machine& machine, const Rank& rank,
            const Decomposition& decomposition)
      : schedule_(schedule), machine_(machine), rank_(rank), decomposition_(decomposition) {}

  void run() const {
    for (int index = 0; index < std::ssize(schedule_.steps); ++index) {
      const Step& step = schedule_.steps[index];
      require(std::ranges::all_of(step.waits, [&](int wait) { return wait >= 0 && wait < index; }), step,
              "waits for a step that is not before it");
      require(step.stream < rank_.streams && (!step.has_operation() || step.stream == 0), step,
              "is on a wrong stream");
      check_form(step);
      for (const Access& access : schedule_.accesses(step)) check_access(step, access);
    }
    check_wire();
    check_races();
  }

 private:
  void require(bool holds, const Step& step, std::string_view fault) const {
    if (!holds) report(rank_.number, step, fault);
  }

  void check_form(const Step& step) const {
    if (step.kind != Step::Kind::compute) {
      check_layout(schedule_, rank_.number, step);
      return;
    }
    if (step.has_atoms()) return;
    if (!step.has_operation()) {
      require(std::ranges::equal(step.loads, step.stores,
                                 [&](const Region& a, const Region& b) {
                                   return a.box == b.box ||
                                          (step.shifts && box_of(a.box).extents() == box_of(b.box).extents());
                                 }),
              step, "copies between different boxes");
    } else if (step.multipliers.empty()) {
      require(covers_once(step.loads) && covers_once(step.stores), step, "does not cover its tile once");
    } else {
      check_convolution(step);
    }
    for (int axis = 0; axis < grid_axes; ++axis)
      require(!step.axes[axis] || schedule_.transforms.kinds[axis] != Kind::none, step,
              "transforms an axis of kind none");
    check_elements(step);
    check_does_not_overlap(step);
  }

  // Data is real until its halved axis is transformed, and no other Fourier axis can come before that.
  void check_elements(const Step& step) const {
    if (step.loads.empty()) return;
    const bool loads_reals = is_real(schedule_.array_of(step.loads[0]).element);
    const bool stores_reals = is_real(schedule_.array_of(step.stores[0]).element);
    const Axes fourier = step.axes & schedule_.transforms.fourier_axes();
    const bool halves = (loads_reals || stores_reals) && fourier.any();
    require(!halves || fourier[schedule_.transforms.halved], step,
            "takes a Fourier transform of reals without halving them");
    require((loads_reals != stores_reals) == (halves && step.multipliers.empty()), step,
            "stores the wrong type of numbers");
  }

  void check_convolution(const Step& step) const {
    bool repeats =
        covers_once(step.loads) && step.stores.size() == step.loads.size() * step.multipliers.size();
    for (std::size_t i = 0; repeats && i < step.stores.size(); ++i)
      repeats = step.stores[i].box == step.loads[i % step.loads.size()].box;
    require(repeats, step, "does not have its whole tile in the load and in each store");
    const StepShape shape = schedule_.shape(step);
    Block modes = hull(step.loads);
    modes.upper[batch_axis] = 1;
    for (int axis = 0; axis < grid_axes; ++axis) {
      if (step.axes[axis]) modes.upper[axis] = shape.table().extent(axis);
    }
    for (const Region& table : step.multipliers) {
      require(table.box == modes && schedule_.is_contiguous(table, shape.order), step,
              "has a multiplier that does not lie as its spectrum does");
    }
  }

  // The threads of a kernel run in no particular order. So where a copy's store overlaps a load, each element
  // must be written exactly where it was read, and an operation's overlap must be one that its shape reports
  // as in place. Only the stores of an addition may overlap each other.
  void check_does_not_overlap(const Step& step) const {
    const std::vector<Access> accesses = schedule_.accesses(step);
    const std::size_t first_store = accesses.size() - step.stores.size();
    const auto is_in_place = [&](std::size_t load, std::size_t store) {
      if (load + first_store != store || accesses[load].begin != accesses[store].begin) return false;
      const bool are_lone = step.loads.size() == 1 && (step.stores.size() == 1 || !step.multipliers.empty());
      if (step.has_operation() && (are_lone || step.multipliers.empty())) return are_lone && load == 0;
      return are_laid_out_alike(schedule_, {accesses[load].region}, schedule_, {accesses[store].region});
    };
    for (std::size_t store = first_store; store < accesses.size(); ++store) {
      for (std::size_t other = 0; other < (step.adds ? first_store : store); ++other) {
        require(!may_overlap(accesses[other], accesses[store]) || is_in_place(other, store), step,
                "races with itself");
      }
    }
  }

  void check_access(const Step& step, const Access& access) const {
    const Buffer& buffer = schedule_.buffers[access.buffer];
    require(contains(schedule_.array_of(access.region).box, access.region.box) && access.begin >= 0 &&
                access.end <= buffer.bytes && !access.region.box.empty(),
            step, "goes out of bounds");
    require(can_reach(step, buffer), step, "touches memory that it cannot reach");
    require(!access.writes || buffer.kind != Buffer::Kind::input || decomposition_.overwrite_input ||
                decomposition_.in_place,
            step, "overwrites the input");
    require(!access.writes || buffer.kind != Buffer::Kind::multiplier, step, "overwrites a multiplier");
  }

  /// The local number of the first part of a part's endpoint.
  [[nodiscard]] int gateway_of(int part) const {
    const int first = machine_.first_part(rank_.number);
    return machine_.first_part_of_endpoint(machine_.endpoint_of(first + part)) - first;
  }

  [[nodiscard]] bool can_reach(const Step& step, const Buffer& buffer) const {
    const bool is_own = buffer.part == step.part;
    if (buffer.is_callers()) return is_own && step.kind == Step::Kind::compute;
    const bool is_pinned = buffer.kind == Buffer::Kind::pinned;
    if (is_pinned && gateway_of(buffer.part) != gateway_of(step.part)) return false;  // another process's
    const bool is_gateway = buffer.part == gateway_of(step.part);
    const Peer link = rank_.links[step.part][buffer.part];
    if (step.kind == Step::Kind::compute) return !is_pinned && link == Peer::store;
    if (step.kind == Step::Kind::transfer) {
      return is_pinned || link != Peer::off || (rank_.route == MpiRoute::gateway && is_gateway);
    }
    if (rank_.route == MpiRoute::direct) return is_own && (!is_pinned || has_link_that_is_off());
    return is_own && (rank_.route == MpiRoute::staged ? is_pinned : !is_pinned && is_gateway);
  }

  [[nodiscard]] bool has_link_that_is_off() const {
    return std::ranges::any_of(rank_.links,
                               [](const auto& row) { return std::ranges::count(row, Peer::off) > 0; });
  }

  [[nodiscard]] bool pairs_independent_points(const Array& array) const {
    const Axes independent = independent_axes(schedule_.transforms.kinds);
    for (int axis = 0; axis < dimensions; ++axis) {
      if (independent[axis] && array.box.extent(axis) > 1 && array.strides[axis] % 2 != 0) return true;
    }
    return false;
  }

  // Checks that everything that crosses a narrow wire is rounded, and that nothing else is.
  void check_wire() const {
    const auto is_narrow = [&](const Region& region) { return schedule_.array_of(region).is_narrow; };
    std::vector<std::vector<Block>> sent_later(schedule_.arrays.size());
    const auto is_sent = [&](const Region& region) {
      Index volume = 0;
      for (const Block& box : sent_later[region.array]) volume += intersect(box, region.box).volume();
      return volume == region.box.volume();
    };
    for (const Step& step : schedule_.steps | std::views::reverse) {
      for (const Access& access : schedule_.accesses(step)) {
        const Region& region = access.region;
        require(!step.is_message() || is_narrow(region) == decomposition_.has_narrow_wire, step,
                "is not in the wire's format");
        const Array& array = schedule_.array_of(region);
        if (!array.has_paired_neighbours()) continue;
        require(region.box == array.box, step, "accesses only part of an array of narrow pairs");
        require(!pairs_independent_points(array), step, "gives different fields or lines one scale");
      }
      for (std::size_t i = 0; i < step.loads.size() && !step.has_operation(); ++i) {
        if (is_narrow(step.loads[i]) && (step.is_message() || is_sent(step.stores[i])))
          sent_later[step.loads[i].array].push_back(step.loads[i].box);
      }
      if (step.kind != Step::Kind::compute) continue;
      for (std::size_t i = 0; i < step.stores.size(); ++i) {
        if (!is_narrow(step.stores[i])) continue;
        if (step.has_operation() || !is_narrow(step.loads[i])) {
          require(is_sent(step.stores[i]), step, "rounds what does not cross the network");
        } else {
          require(step.scale == 1 && !schedule_.array_of(step.stores[i]).has_paired_neighbours(), step,
                  "cannot keep the bits of a narrow array");
        }
      }
    }
  }

  // Builds the happens-before relation, and checks that it orders all conflicting accesses. Only streams and
  // waits order steps; the order in which a thread enqueues them does not.
  void check_races() const {
    constexpr std::size_t word = 64;
    const std::vector<Step>& steps = schedule_.steps;
    std::vector<std::vector<std::uint64_t>> finished_before(steps.size());  // a bit for each earlier step
    std::vector<int> last_on_stream(static_cast<std::size_t>(rank_.parts()) * rank_.streams, -1);
    std::vector<std::vector<std::pair<Access, std::size_t>>> history(schedule_.buffers.size());

    for (std::size_t index = 0; index < steps.size(); ++index) {
      const Step& step = steps[index];
      std::vector<std::uint64_t>& before = finished_before[index];
      before.resize(index / word + 1);
      const auto follow = [&](int earlier) {
        if (earlier < 0) return;
        for (std::size_t i = 0; i < finished_before[earlier].size(); ++i)
          before[i] |= finished_before[earlier][i];
        before[earlier / word] |= std::uint64_t{1} << earlier % word;
      };
      std::ranges::for_each(step.waits, follow);
      if (!step.is_message()) {
        follow(
            std::exchange(last_on_stream[step.part * rank_.streams + step.stream], static_cast<int>(index)));
      }

      const std::vector<Access> accesses = schedule_.accesses(step);
      for (const Access& access : accesses) {
        for (const auto& [other, earlier] : history[access.buffer]) {
          if (conflict(access, other) && (before[earlier / word] >> earlier % word & 1U) == 0) {
            report(rank_.number, step, "races with " + to_string(steps[earlier]));
          }
        }
      }
      for (const Access& access : accesses) history[access.buffer].emplace_back(access, index);
    }
  }

  const Schedule& schedule_;
  const Machine& machine_;
  const Rank& rank_;
  const Decomposition& decomposition_;
};

}  // namespace

void check(const std::vector<Schedule>& schedules, const Machine& machine, const std::vector<Rank>& ranks,
           const Decomposition& decomposition) {
  for (const Rank& rank : ranks) RankCheck(schedules[rank.number], machine, rank, decomposition).run();
  // Without races, every legal order of the steps computes the same, so it is enough to check one order.
  check_dataflow(schedules, machine, decomposition);
  for (const Rank& rank : ranks) check_message_count(schedules[rank.number], machine, rank.number);
}

}  // namespace hyfft::planner
