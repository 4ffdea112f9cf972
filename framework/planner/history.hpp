// The accesses to one buffer so far, kept in a tree of bounding boxes so that conflicts are quick to find.
#pragma once

#include <vector>

#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// Consecutive accesses tend to lie close together. So each node of the tree bounds a run of them, and a
/// search skips most of the nodes.
class History {
 public:
  /// Records an access under `tag`. `fills_array` says that it covers the whole of its array.
  void add(const Access& access, int tag, bool fills_array = false);

  /// Appends the tags of the accesses that conflict with this one, the latest first. It stops at a write that
  /// covers the whole access, since any earlier conflict is also a conflict with that write.
  void find_conflicts(const Access& access, std::vector<int>& tags) const;

 private:
  struct AccessInfo {
    int tag;
    bool fills_array;
  };

  /// Searches one subtree. Returns false once it has found a covering write, which ends the whole search.
  bool search(const Access& access, std::size_t level, std::size_t index, std::vector<int>& tags) const;

  std::vector<AccessInfo> entries_;
  std::vector<std::vector<Access>> levels_{1};  // the accesses, then their bounds, up to the root
};

}  // namespace hyfft::planner
