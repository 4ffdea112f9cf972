// A plan as data: one rank's steps, the regions that each reads and writes, and what each waits for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "framework/planner/block.hpp"
#include "kernels/shape.hpp"

namespace hyfft::planner {

struct Buffer {
  /// The first two are the caller's. The others are hyfft's own, and only they can be mailboxes.
  enum class Kind { input, output, device, pinned };

  int part = 0;
  Kind kind = Kind::device;
  Index bytes = 0;

  [[nodiscard]] bool is_callers() const { return kind == Kind::input || kind == Kind::output; }
};

/// A box of the grid laid out in a buffer. Arrays may reuse each other's bytes.
struct Array {
  int buffer = 0;
  Index offset = 0;  ///< of the element at `box.lower`, in bytes
  Element element = Element::complex32;
  Block box{};
  Coordinates strides{};  ///< in elements
};

struct Region {
  int array = 0;
  Block box{};
};

/// A Fourier transform along some axes. It is real if its step loads or stores reals.
struct Transform {
  Axes axes{};
  Direction direction = Direction::forward;
  bool keeps_load =
      false;  ///< which a complex-to-real transform does only if told to, at the cost of scratch
};

struct Step {
  enum class Kind {
    compute,   ///< loads, operations, stores. With no operations it copies load i to store i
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

  std::vector<Region> loads{};
  std::vector<Transform> operations{};
  std::vector<Region> stores{};
  double scale = 1;  ///< of what is stored

  int peer = 0;    ///< a message's other rank
  int number = 0;  ///< among the messages that go the same way between the two ranks

  /// Earlier steps that must finish first, besides those before it on its stream.
  std::vector<int> waits{};

  [[nodiscard]] bool is_message() const { return kind == Kind::send || kind == Kind::receive; }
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

/// Each part's steps are enqueued in the order they stand here. A message starts once its waits are over.
struct Schedule {
  std::vector<Buffer> buffers{};
  std::vector<Array> arrays{};
  std::vector<Step> steps{};
  std::vector<Region> inputs{};  ///< the caller's arrays, by part
  std::vector<Region> outputs{};
  Index exchanged_bytes = 0;  ///< that leave this rank's parts

  [[nodiscard]] const Array& array_of(const Region& region) const { return arrays[region.array]; }
  [[nodiscard]] const Buffer& buffer_of(const Region& region) const {
    return buffers[array_of(region).buffer];
  }
  [[nodiscard]] Index bytes_of(const Region& region) const {
    return region.box.volume() * size_of(array_of(region).element);
  }

  [[nodiscard]] Access access(const Region& region, bool writes) const;
  /// Loads, then stores. A load that its transform may spoil counts as written.
  [[nodiscard]] std::vector<Access> accesses(const Step& step) const;

  /// Whether a region's elements follow each other, in that order, with no gaps.
  [[nodiscard]] bool is_contiguous(const Region& region, const Order& order) const;

  /// The loops that visit one box in two arrays.
  [[nodiscard]] Nest nest(const Region& load, const Region& store) const;

  /// Nothing if no single library call can transform between those regions.
  [[nodiscard]] std::optional<TransformShape> shape(const Region& load, Transform transform,
                                                    const Region& store) const;
};

/// As "pack (stage 0, chunk 3)".
std::string to_string(const Step& step);

}  // namespace hyfft::planner
