#include "framework/planner/halo.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "framework/planner/exchange_round.hpp"

namespace hyfft::planner {
namespace {

/// The source or the destination of a patch: a box in the array of the part with that global number.
struct PatchEnd {
  int part;
  Block box;
};

/// The ghost cells of one array that belong to one owner, in one periodic image of the grid. They are filled
/// from the owner's cells, or added to them.
struct HaloPatch {
  PatchEnd from;
  PatchEnd to;
  Block box;  ///< that of the owner's cells

  [[nodiscard]] PartPair parts() const { return {from.part, to.part}; }
};

Block shifted(Block box, const Index3& image, const Index3& size, Index sign) {
  for (int axis = 0; axis < grid_axes; ++axis) {
    box.lower[axis] += sign * image[axis] * size[axis];
    box.upper[axis] += sign * image[axis] * size[axis];
  }
  return box;
}

// The periodic image in which a coordinate lies.
Index image_of(Index point, Index size) { return (point < 0 ? point - size + 1 : point) / size; }

// Finds the patches with at least one end on this rank, in an order on which all ranks agree.
std::vector<HaloPatch> find_patches(const HaloTask& task, const Builder& builder, bool adds) {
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
        const PatchEnd ghosts{holder, shifted(box, image, task.size, 1)};
        const PatchEnd cells{owner, box};
        patches.push_back(adds ? HaloPatch{ghosts, cells, box} : HaloPatch{cells, ghosts, box});
      }
    }
  }
  return patches;
}

// Two boxes meet if, along each axis, some difference of their points is zero or a multiple of the period.
bool meet_in_some_image(const HaloTask& task, const Block& a, const Block& b) {
  for (int axis = 0; axis < grid_axes; ++axis) {
    const Index least = a.lower[axis] - (b.upper[axis] - 1);
    const Index greatest = a.upper[axis] - 1 - b.lower[axis];
    const Index period = task.size[axis];
    if (task.periodic[axis] ? image_of(least - 1, period) == image_of(greatest, period)
                            : least > 0 || greatest < 0)
      return false;
  }
  return !a.empty() && !b.empty();
}

std::vector<int> count_halo_messages(const HaloTask& task, const Machine& machine,
                                     const std::vector<HaloPatch>& patches, bool adds) {
  std::vector<PartPair> pairs(patches.size());
  std::ranges::transform(patches, pairs.begin(), &HaloPatch::parts);
  return count_messages_per_peer(
      machine, pairs, adds ? task.stored : task.owned, adds ? task.owned : task.stored,
      [&](const Block& a, const Block& b) { return meet_in_some_image(task, a, b); });
}

/// Each part packs in one step, and unpacks in one. No peer may touch the caller's arrays, so all that leaves
/// one of those goes through a packed block.
class HaloPlanner {
 public:
  HaloPlanner(Builder& builder, const Regions& arrays, Element element, bool adds)
      : builder_(builder), arrays_(arrays), exchange_round_(builder, {.element = element}), adds_(adds) {
    for (int part = 0; part < builder.rank().parts(); ++part) {
      packs_.push_back({.name = "pack", .part = part, .shifts = true});
      unpacks_.push_back({.name = adds ? "add" : "unpack", .part = part, .adds = adds, .shifts = true});
    }
  }

  void move(const std::vector<HaloPatch>& patches, std::span<const int> messages_per_peer) {
    std::vector<RemoteBlock> blocks;
    for (const HaloPatch& patch : patches) {
      if (is_remote(patch))
        blocks.push_back({patch.parts(), patch.box, exchange_round_.bytes_on_wire(patch.box)});
    }
    const Regions places = exchange_round_.send_and_receive(blocks, messages_per_peer, &PartPair::to);
    auto place = places.begin();
    for (const HaloPatch& patch : patches) {
      if (!is_remote(patch)) {
        move_within_rank(patch);
      } else if (builder_.is_mine(patch.from.part)) {
        pack(patch.from, *place++);
      } else {
        unpack(*place++, patch.to);
      }
    }
  }

  void add_steps() {
    for (Step& step : packs_) builder_.add(std::move(step));
    exchange_round_.add_sends();
    exchange_round_.add_transfers();
    exchange_round_.add_arrivals();
    for (Step& step : unpacks_) builder_.add(std::move(step));
  }

 private:
  [[nodiscard]] bool is_remote(const HaloPatch& patch) const {
    return builder_.is_mine(patch.from.part) != builder_.is_mine(patch.to.part);
  }

  void move_within_rank(const HaloPatch& patch) {
    const int from = builder_.local(patch.from.part);
    const int to = builder_.local(patch.to.part);
    if (from == to) {
      unpack(in_array(patch.from), patch.to);
      return;
    }
    const std::vector<std::vector<Peer>>& links = builder_.rank().links;
    const bool is_own_memory = !builder_.schedule().buffer_of(arrays_[to]).is_callers();
    if (is_own_memory && (adds_ ? links[to][from] : links[from][to]) == Peer::store) {
      // The owner of the cells does the work, so no part ever touches another's but for its ghosts.
      add_box(adds_ ? unpacks_[to] : packs_[from], in_array(patch.from), in_array(patch.to));
      builder_.schedule().exchanged_bytes += builder_.schedule().bytes_of(in_array(patch.from));
      return;
    }
    const Region incoming = exchange_round_.new_packed_block(patch.box, to, Use::receive_buffer);
    if (links[from][to] == Peer::store) {
      pack(patch.from, incoming);
    } else {
      const Region outgoing = exchange_round_.new_packed_block(patch.box, from, Use::send_buffer);
      pack(patch.from, outgoing);
      exchange_round_.carry(outgoing, incoming);
    }
    unpack(incoming, patch.to);
  }

  [[nodiscard]] Region in_array(const PatchEnd& end) const {
    return {arrays_[builder_.local(end.part)].array, end.box};
  }

  void pack(const PatchEnd& from, const Region& packed_block) {
    add_box(packs_[builder_.local(from.part)], in_array(from), packed_block);
    builder_.schedule().exchanged_bytes += builder_.schedule().bytes_of(packed_block);
  }

  void unpack(const Region& source, const PatchEnd& to) {
    add_box(unpacks_[builder_.local(to.part)], source, in_array(to));
  }

  Builder& builder_;
  const Regions& arrays_;
  ExchangeRound exchange_round_;
  bool adds_;
  std::vector<Step> packs_;  // by part
  std::vector<Step> unpacks_;
};

}  // namespace

Box HaloTask::images_under(const Block& box) const {
  if (box.empty()) return {};
  Box images{{0, 0, 0}, {1, 1, 1}};
  for (int axis = 0; axis < grid_axes; ++axis) {
    if (!periodic[axis]) continue;
    images.lower[axis] = image_of(box.lower[axis], size[axis]);
    images.upper[axis] = image_of(box.upper[axis] - 1, size[axis]) + 1;
  }
  return images;
}

void add_halo_steps(Builder& builder, const HaloTask& task, Direction direction, const Regions& arrays) {
  const bool adds = direction == Direction::backward;
  const std::vector<HaloPatch> patches = find_patches(task, builder, adds);
  HaloPlanner planner(builder, arrays, task.element, adds);
  planner.move(patches, count_halo_messages(task, builder.machine(), patches, adds));
  planner.add_steps();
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
  add_halo_steps(builder, task, direction, builder.schedule().inputs);
  return std::move(builder.schedule());
}

}  // namespace hyfft::planner
