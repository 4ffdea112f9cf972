// Checks the arguments of a call before anything is launched, and sorts them by part.
#pragma once

#include <hyfft/arguments.hpp>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "framework/engine/engine.hpp"
#include "framework/setup/overlap.hpp"
#include "framework/setup/placement.hpp"

namespace hyfft {

/// Whether the caller's pointer is memory of that part, which must be current.
bool is_memory_of(const Part& part, const void* pointer);

/// Throws unless the plan convolves.
void require_multipliers(const Placement& placement);

/// Throws if the caller's array is smaller than `bytes`, or has another precision than `element`. Real and
/// complex numbers of one precision are interchangeable, as a transform in place requires.
void require_size(const detail::ArraySize& size, Element element, Index bytes, const char* name);

class ArgumentChecker {
 public:
  ArgumentChecker(const Placement& placement, const Parts& parts);

  /// Throws unless `memory` has valid scratch for each part, and `bytes` is enough for each. From now on, no
  /// array may overlap what the engine uses of it.
  void take_scratch(const std::vector<void*>& memory, Index bytes, const engine::Engine& engine);

  /// The call that is returned is valid until the next check. With no `streams`, the call is on stream 0 and
  /// waits. Nothing is allocated unless a check fails.
  engine::Call check(Side input, const detail::Pointers& inputs, const detail::Pointers& outputs,
                     const detail::Pointers* streams);
  engine::Call check(const detail::Pointers& inputs, const detail::Product* products, std::size_t count,
                     const detail::Pointers* streams);

  /// For a PME solve. The multiplier serves all later calls. With no `shares`, the call has no sums.
  void take_multiplier(const detail::Pointers& multiplier);
  engine::Call check(const detail::Pointers& charge, const detail::Pointers& potential, const Ewald& ewald,
                     const detail::Pointers* shares, const detail::Pointers* streams);

  /// The same for a solve on hyfft's own grid.
  engine::Call check(const Ewald& ewald, const detail::Pointers* shares, const detail::Pointers* streams);

  /// Returns a stream for each part. A null `streams` stands for stream 0 on all of them.
  std::span<const Stream> take_streams(const detail::Pointers* streams);

 private:
  /// One argument's arrays.
  struct List {
    const LocalArrays& arrays;
    std::span<void*> by_part;
    std::span<const Index> bytes;  ///< by part

    /// Whether the range of addresses of a part's array meets that one.
    [[nodiscard]] bool reaches(int part, const void* memory, Index length) const;
    [[nodiscard]] Placed placed(int part) const;
  };

  [[nodiscard]] List list(const LocalArrays& arrays, std::vector<void*>& all, std::size_t number = 0) const;
  void take_arrays(const detail::Pointers& given, const List& list) const;
  void take_product(const detail::Product& product, std::size_t number);
  void take_shares(const detail::Pointers& shares);
  engine::Call make_call(const detail::Pointers* streams);

  [[nodiscard]] bool overlaps_scratch(const void* array, Index bytes) const;
  void check_sharing(const List& input, const List& output, bool in_place) const;
  void check_product_sharing(std::size_t number);
  /// Throws if an array of `a` has an element in common with another part's of `b`. They may interleave.
  static void check_apart(const List& a, const List& b);
  /// Two parts, one of each list, whose ranges of addresses meet.
  static std::optional<std::pair<int, int>> find_overlap(const List& a, const List& b);

  const Placement& placement_;
  const Parts& parts_;
  std::map<const LocalArrays*, std::vector<Index>> bytes_;  // by part, since a call compares all pairs
  std::vector<void*> inputs_;
  std::vector<void*> outputs_;
  std::vector<void*> multipliers_;
  bool has_table_ = false;
  std::vector<void*> shares_;
  std::vector<Stream> streams_;
  std::vector<std::pair<const void*, Index>> scratch_;  // with the bytes that are used
};

}  // namespace hyfft
