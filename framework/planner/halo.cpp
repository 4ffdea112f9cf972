#include "framework/planner/halo.hpp"

#include <algorithm>
#include <utility>

#include "framework/planner/exchange_round.hpp"

namespace hyfft::planner {
namespace {

/// The source or the destination of a patch: a box in the array of the part with that global number.
struct PatchEnd {
  int part;
  Block box;
};

/// The ghost cells of one array that belong to one owner, in one periodic image of the grid.
struct HaloPatch {
  PatchEnd ghosts;
  PatchEnd owner;
};

Block shifted(Block box, const Index3& image, const Index3& size, Index sign) {
  for (int axis = 0; axis < grid_axes; ++axis) {
    box.lower[axis] += sign * image[axis] * size[axis];
    box.upper[axis] += sign * image[axis] * size[axis];
  }
  return box;
}

// Finds the patches with at least one end on this rank, in an order on which all ranks agree.
std::vector<HaloPatch> find_patches(const HaloTask& task, const Builder& builder) {
  std::vector<HaloPatch> patches;
  const int parts = builder.machine().parts();
  for (int holder = 0; holder < parts; ++holder) {
    const int first = builder.is_mine(holder) ? 0 : builder.first_part();
    const int last = builder.is_mine(holder) ? parts : first + builder.rank().parts();
    const Box images = task.images_under(task.stored[holder]);
    const Index3 counts = images.extents();
    for (Index i = 0; i < images.volume(); ++i) {
      const Index3 image{images.lower[0] + i / counts[2] / counts[1],
                         images.lower[1] + i / counts[2] % counts[1], images.lower[2] + i % counts[2]};
      const Block wanted = shifted(task.stored[holder], image, task.size, -1);
      for (int owner = first; owner < last; ++owner) {
        const Block box = intersect(wanted, task.owned[owner]);
        if (box.empty() || (owner == holder && image == Index3{})) continue;
        patches.push_back({{holder, shifted(box, image, task.size, 1)}, {owner, box}});
      }
    }
  }
  return patches;
}

/// Each part packs in one step, and unpacks in as few steps as it can. No peer may touch the caller's arrays,
/// so everything that leaves a part goes through a packed block.
class HaloPlanner {
 public:
  HaloPlanner(Builder& builder, Element element, bool adds)
      : builder_(builder),
        exchange_round_(builder, {.element = element}),
        adds_(adds),
        unpacks_(builder.rank().parts()),
        stores_(builder.rank().parts()) {
    for (int part = 0; part < builder.rank().parts(); ++part)
      packs_.push_back({.name = "pack", .part = part, .shifts = true});
  }

  void move(const HaloPatch& patch) {
    const PatchEnd& from = adds_ ? patch.ghosts : patch.owner;
    const PatchEnd& to = adds_ ? patch.owner : patch.ghosts;
    if (from.part == to.part) {
      unpack(in_array(from), to);
      return;
    }
    const auto packed_block = [&](const PatchEnd& end, Use use) {
      return exchange_round_.new_packed_block(patch.owner.box, builder_.local(end.part), use);
    };
    const auto number = [&](Step::Kind kind, const PatchEnd& other) {
      return builder_.next_number(kind, builder_.machine().rank_of(other.part));
    };
    if (!builder_.is_mine(to.part)) {
      exchange_round_.send(pack(from, packed_block(from, Use::send_buffer)), to.part,
                           number(Step::Kind::send, to));
      return;
    }
    const Region incoming = packed_block(to, Use::receive_buffer);
    if (!builder_.is_mine(from.part)) {
      exchange_round_.receive(incoming, from.part, number(Step::Kind::receive, from));
    } else if (builder_.rank().links[builder_.local(from.part)][builder_.local(to.part)] == Peer::store) {
      pack(from, incoming);
    } else {
      exchange_round_.carry(pack(from, packed_block(from, Use::send_buffer)), incoming);
    }
    unpack(incoming, to);
  }

  void add_steps() {
    for (Step& step : packs_) builder_.add(std::move(step));
    exchange_round_.add_sends();
    exchange_round_.add_transfers();
    exchange_round_.add_arrivals();
    for (std::vector<Step>& rounds : unpacks_) {
      for (Step& step : rounds) builder_.add(std::move(step));
    }
  }

 private:
  [[nodiscard]] Region in_array(const PatchEnd& end) const {
    return {builder_.schedule().inputs[builder_.local(end.part)].array, end.box};
  }

  Region pack(const PatchEnd& from, const Region& packed_block) {
    add_box(packs_[builder_.local(from.part)], in_array(from), packed_block);
    builder_.schedule().exchanged_bytes += builder_.schedule().bytes_of(packed_block);
    return packed_block;
  }

  // Patches that add to the same points go into separate steps, in the order of these calls. So the sums need
  // no atomics, and are reproducible.
  void unpack(const Region& source, const PatchEnd& to) {
    std::vector<Step>& rounds = unpacks_[builder_.local(to.part)];
    History& stores = stores_[builder_.local(to.part)];
    const Access store = builder_.schedule().access(in_array(to), true);
    std::vector<int> collisions{-1};
    stores.find_conflicts(store, collisions);
    const int round = std::ranges::max(collisions) + 1;
    stores.add(store, round);
    if (round == std::ssize(rounds))
      rounds.push_back(
          {.name = adds_ ? "add" : "unpack", .part = builder_.local(to.part), .adds = adds_, .shifts = true});
    add_box(rounds[round], source, in_array(to));
  }

  Builder& builder_;
  ExchangeRound exchange_round_;
  bool adds_;
  std::vector<Step> packs_;                 // by part
  std::vector<std::vector<Step>> unpacks_;  // by part
  std::vector<History> stores_;             // by part: what its unpacks store, tagged with their index
};

}  // namespace

Box HaloTask::images_under(const Block& box) const {
  if (box.empty()) return {};
  Box images{{0, 0, 0}, {1, 1, 1}};
  for (int axis = 0; axis < grid_axes; ++axis) {
    if (!periodic[axis]) continue;
    const auto image_of = [&](Index point) {
      return (point < 0 ? point - size[axis] + 1 : point) / size[axis];
    };
    images.lower[axis] = image_of(box.lower[axis]);
    images.upper[axis] = image_of(box.upper[axis] - 1) + 1;
  }
  return images;
}

Schedule make_halo_schedule(const HaloTask& task, Direction direction, const Machine& machine,
                            const Rank& rank, const std::vector<Coordinates>& strides) {
  Builder builder(machine, rank);
  for (int part = 0; part < rank.parts(); ++part) {
    const int buffer = builder.add_buffer(part, Buffer::Kind::output, part);
    const Region array = builder.add_array({.buffer = buffer,
                                            .element = task.element,
                                            .box = task.stored[builder.first_part() + part],
                                            .strides = strides[part]});
    builder.schedule().inputs.push_back(array);
  }
  HaloPlanner planner(builder, task.element, direction == Direction::backward);
  for (const HaloPatch& patch : find_patches(task, builder)) planner.move(patch);
  planner.add_steps();
  return std::move(builder.schedule());
}

}  // namespace hyfft::planner
