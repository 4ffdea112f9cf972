// A schedule is a plan as data: one rank's steps, the regions that each reads and writes, and the steps that
// each waits for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "framework/planner/task.hpp"
#include "kernels/device/mesh.hpp"
#include "kernels/device/step.hpp"

namespace hyfft::planner {

/// One allocation of a part.
struct Buffer {
  /// The first three kinds are the caller's memory. The others are hyfft's own, and only they can be
  /// communication buffers, which peers and MPI may touch.
  enum class Kind { input, multiplier, output, device, pinned };

  int part = 0;
  Kind kind = Kind::device;
  Index bytes = 0;
  int argument = 0;  ///< its index among the caller's arrays of that kind

  [[nodiscard]] bool is_callers() const { return kind != Kind::device && kind != Kind::pinned; }
};

/// A box of the grid laid out in a buffer. Arrays may reuse each other's bytes.
struct Array {
  int buffer = 0;
  /// The byte offset of the element at `box.lower`. It is negative if the buffer holds only later points of
  /// the box.
  Index offset = 0;
  Element element = Element::complex32;
  Block box{};
  Coordinates strides{};   ///< in elements
  bool is_narrow = false;  ///< whether its elements take half their bytes; see `Piece`

  /// Whether neighbouring reals are stored as pairs that share an exponent. Such an array is only accessed as
  /// a whole. It may have a gap of one real wherever a pair would not be full.
  [[nodiscard]] bool has_paired_neighbours() const { return is_narrow && is_paired(element); }
  /// The bytes that a message with those points of the array takes.
  [[nodiscard]] Index bytes_of(const Block& points) const;
};

/// A box within an array.
struct Region {
  int array = 0;
  Block box{};
};

using Regions = std::vector<Region>;

/// The bounding box of all regions.
Block hull(const Regions& regions);

/// The phases of a call from atoms to forces. The first and the last have one step on each part, whose only
/// region is the part's array.
enum class Phase { none, spread, halo_add, solve, halo_fill, gather };

struct Step {
  enum class Kind {
    compute,   ///< a kernel that loads, operates and stores; with no operation, it copies load i to store i
    transfer,  ///< a copy engine moves load i to store i, all of them as the rows of `Step::transfer`
    send,      ///< sends its loads, which follow each other with no gaps, to another rank
    receive,   ///< receives its stores, which follow each other with no gaps, from another rank
  };

  Kind kind = Kind::compute;
  const char* name = "";  ///< labels the step in traces and errors, as do `stage` and `chunk`
  int stage = 0;
  int chunk = 0;
  Phase phase = Phase::none;

  int part = 0;
  int stream = 0;  ///< 0 is the caller's stream, which runs all operations; messages use no stream

  /// If the step has an operation, the loads cover its tile exactly once, and so do the stores. A convolution
  /// has one run of stores for each multiplier, with the same boxes as the loads.
  Regions loads{};
  Regions stores{};
  Axes axes{};  ///< those that it transforms, with the kinds in `Schedule::transforms`
  Direction direction = Direction::forward;
  /// If the step multiplies by the twiddle factors of a four-step split, the whole line's length; else 0.
  Index four_step_twiddle = 0;
  Regions multipliers{};     ///< if there are any, the step is a convolution
  double scale = 1;          ///< multiplies what is stored
  bool adds = false;         ///< for a copy: it adds to its stores, which are of one array and may overlap
  bool shifts = false;       ///< for a copy: its stores may lie elsewhere in the grid than its loads
  TransferShape transfer{};  ///< its rows start at the first load and at the first store

  int peer = 0;       ///< the rank at the other end of a message
  int peer_part = 0;  ///< the global number of a part of the endpoint at the other end
  int number = 0;     ///< counts the messages that go in the same direction between the two ranks
  int round = 0;      ///< the exchange round, which a collective transport moves as a whole
  int mesh = 0;       ///< if it spreads or gathers, its entry in `Schedule::meshes`

  /// Earlier steps that must finish first, besides those before it on its stream.
  std::vector<int> waits{};

  [[nodiscard]] bool has_operation() const { return axes.any() || !multipliers.empty(); }
  [[nodiscard]] bool has_atoms() const { return phase == Phase::spread || phase == Phase::gather; }
  [[nodiscard]] bool is_message() const { return kind == Kind::send || kind == Kind::receive; }
  /// The regions that a message sends or receives.
  [[nodiscard]] const Regions& packed_blocks() const { return kind == Kind::send ? loads : stores; }
};

/// A read or write of a region, with the bytes that it spans. It shows which steps conflict.
struct Access {
  Region region;
  int buffer;
  Index begin;  ///< bytes of the buffer, half-open
  Index end;
  bool writes;
};

/// The answer is exact for two accesses to the same array. For different arrays it compares only the ranges
/// of bytes, so it may report an overlap where there is none.
inline bool may_overlap(const Access& a, const Access& b) {
  if (a.buffer != b.buffer || a.end <= b.begin || b.end <= a.begin) return false;
  return a.region.array != b.region.array || !intersect(a.region.box, b.region.box).empty();
}

inline bool conflict(const Access& a, const Access& b) { return (a.writes || b.writes) && may_overlap(a, b); }

/// Each part's steps are enqueued in the order of `steps`. A message starts once the steps that it waits for
/// have finished. Under a collective transport it starts with its whole round instead, once the previous
/// round has started and all messages of its own round are ready.
struct Schedule {
  std::vector<Buffer> buffers{};
  std::vector<Array> arrays{};
  std::vector<Step> steps{};
  /// The caller's arrays, one for each part. A convolution has such a run of multipliers, and of outputs, for
  /// each of its results.
  Regions inputs{};
  Regions multipliers{};
  Regions outputs{};
  Transforms transforms{};
  Index3 lengths{};            ///< of the transforms, if the field is padded; otherwise its boxes give them
  std::vector<int> devices{};  ///< as in `Rank`
  std::optional<Influence> influence{};  ///< of a PME solve; `shape` fills in each step's corner
  std::vector<MeshShape> meshes{};
  bool may_overwrite_input = false;
  bool has_narrow_wire = false;
  bool has_narrow_grids = false;
  int rounds = 0;             ///< the same on all ranks, even if a rank has no message in some round
  Index exchanged_bytes = 0;  ///< the bytes that this rank's parts send to other parts

  [[nodiscard]] const Array& array_of(const Region& region) const { return arrays[region.array]; }
  [[nodiscard]] const Buffer& buffer_of(const Region& region) const {
    return buffers[array_of(region).buffer];
  }
  [[nodiscard]] Index bytes_of(const Region& region) const { return array_of(region).bytes_of(region.box); }
  [[nodiscard]] Index bytes_of(const Regions& regions) const;

  [[nodiscard]] Access access(const Region& region, bool writes) const;
  /// Lists the loads, then the multipliers, then the stores. A load that the step may use as workspace counts
  /// as a write.
  [[nodiscard]] std::vector<Access> accesses(const Step& step) const;

  [[nodiscard]] bool is_contiguous(const Region& region, const Order& order) const {
    return is_dense(region.box, array_of(region).strides, order);
  }

  /// Describes a step with an operation to its device, which makes a kernel for that shape.
  [[nodiscard]] StepShape shape(const Step& step) const;
  /// The lengths of its transforms, with any padding, and 1 along the other axes.
  [[nodiscard]] Index3 lengths_of(const Step& step) const;
};

/// Formats a step as "pack (stage 0, chunk 3)".
std::string to_string(const Step& step);

}  // namespace hyfft::planner
