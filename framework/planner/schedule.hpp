// A plan as data: one rank's steps, the regions that each reads and writes, and what each waits for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "framework/planner/task.hpp"
#include "kernels/device/step.hpp"

namespace hyfft::planner {

struct Buffer {
  /// The first three are the caller's. The others are hyfft's own, and only they can be communication
  /// buffers.
  enum class Kind { input, multiplier, output, device, pinned };

  int part = 0;
  Kind kind = Kind::device;
  Index bytes = 0;
  int argument = 0;  ///< among the caller's arrays of its kind

  [[nodiscard]] bool is_callers() const { return kind != Kind::device && kind != Kind::pinned; }
};

/// A box of the grid laid out in a buffer. Arrays may reuse each other's bytes.
struct Array {
  int buffer = 0;
  /// Of the element at `box.lower`, in bytes. It is negative if the buffer holds only later points of the
  /// box.
  Index offset = 0;
  Element element = Element::complex32;
  Block box{};
  Coordinates strides{};   ///< in elements
  bool is_narrow = false;  ///< as a `Piece` may be

  /// Such an array is only touched whole. It may have a gap of one real wherever a pair would not be full.
  [[nodiscard]] bool has_paired_neighbours() const { return is_narrow && is_paired(element); }
  /// That a message takes for some of its points.
  [[nodiscard]] Index bytes_of(const Block& points) const;
};

struct Region {
  int array = 0;
  Block box{};
};

using Regions = std::vector<Region>;

/// The smallest box that holds them all.
Block hull(const Regions& regions);

struct Step {
  enum class Kind {
    compute,   ///< loads, an operation, stores. With no operation it copies load i to store i
    transfer,  ///< a contiguous load to a contiguous store, by a copy engine
    send,      ///< a contiguous load to another rank
    receive,   ///< a contiguous store from another rank
  };

  Kind kind = Kind::compute;
  const char* name = "";  ///< for people, like `stage` and `chunk`
  int stage = 0;
  int chunk = 0;

  int part = 0;
  int stream = 0;  ///< 0 is the caller's, and has all steps with operations. Messages have none

  /// With an operation, each side covers the step's tile once; a convolution has a run of stores like its
  /// loads for each multiplier.
  Regions loads{};
  Regions stores{};
  Axes axes{};  ///< that it transforms, each as its schedule says
  Direction direction = Direction::forward;
  /// The length of a folded line, if this is the half of its transform that twists.
  Index four_step_twiddle = 0;
  Regions multipliers{};  ///< they make it a convolution
  double scale = 1;       ///< of what is stored
  bool adds = false;      ///< a copy, to what its stores hold
  bool shifts = false;    ///< a copy, whose stores may lie elsewhere in the grid than its loads

  int peer = 0;       ///< a message's other rank
  int peer_part = 0;  ///< for which it is, or from which, numbered over the whole machine
  int number = 0;     ///< among the messages that go the same way between the two ranks
  int round = 0;      ///< in which it travels, if the transport moves many together

  /// Earlier steps that must finish first, besides those before it on its stream.
  std::vector<int> waits{};

  [[nodiscard]] bool has_operation() const { return axes.any() || !multipliers.empty(); }
  [[nodiscard]] bool is_message() const { return kind == Kind::send || kind == Kind::receive; }
  /// Of a message.
  [[nodiscard]] const Region& packed_block() const { return (kind == Kind::send ? loads : stores)[0]; }
};

/// A region as memory, which is how two steps can collide.
struct Access {
  Region region;
  int buffer;
  Index begin;  ///< bytes of the buffer, half-open
  Index end;
  bool writes;
};

/// Exact within one array. Between two, it errs towards yes.
inline bool may_overlap(const Access& a, const Access& b) {
  if (a.buffer != b.buffer || a.end <= b.begin || b.end <= a.begin) return false;
  return a.region.array != b.region.array || !intersect(a.region.box, b.region.box).empty();
}

inline bool conflict(const Access& a, const Access& b) { return (a.writes || b.writes) && may_overlap(a, b); }

/// Each part's steps are enqueued in the order they stand here. A message starts once its waits are over;
/// or else with its round, once the round before has started and the waits of all its messages are over.
struct Schedule {
  std::vector<Buffer> buffers{};
  std::vector<Array> arrays{};
  std::vector<Step> steps{};
  /// The caller's arrays, by part. A convolution has such a run of multipliers, and of outputs, for each of
  /// its results.
  Regions inputs{};
  Regions multipliers{};
  Regions outputs{};
  Transforms transforms{};
  std::optional<Influence> influence{};  ///< of its convolution, but for the corner
  bool may_overwrite_input = false;
  bool has_narrow_wire = false;
  bool has_narrow_grids = false;
  int rounds = 0;             ///< the same on all ranks, even those with no message in some
  Index exchanged_bytes = 0;  ///< that leave this rank's parts

  [[nodiscard]] const Array& array_of(const Region& region) const { return arrays[region.array]; }
  [[nodiscard]] const Buffer& buffer_of(const Region& region) const {
    return buffers[array_of(region).buffer];
  }
  [[nodiscard]] Index bytes_of(const Region& region) const { return array_of(region).bytes_of(region.box); }

  [[nodiscard]] Access access(const Region& region, bool writes) const;
  /// Loads, multipliers, then stores. A load that its step may work in counts as written.
  [[nodiscard]] std::vector<Access> accesses(const Step& step) const;

  [[nodiscard]] bool is_contiguous(const Region& region, const Order& order) const {
    return is_dense(region.box, array_of(region).strides, order);
  }

  /// What a step with an operation asks of its device.
  [[nodiscard]] StepShape shape(const Step& step) const;
};

/// As "pack (stage 0, chunk 3)".
std::string to_string(const Step& step);

}  // namespace hyfft::planner
