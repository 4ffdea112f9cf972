// The message groups of all of a plan's programs, in one numbering.
#pragma once

#include <deque>
#include <span>
#include <utility>
#include <vector>

#include "comm/transport/transport.hpp"
#include "framework/engine/program.hpp"
#include "framework/planner/message_groups.hpp"

namespace hyfft::engine {

class MessageTable {
 public:
  /// The programs must have their memory. Messages of different programs never match each other.
  MessageTable(std::deque<Program>& programs, planner::Grouping grouping);

  [[nodiscard]] int programs() const { return static_cast<int>(firsts_.size()) - 1; }
  /// A program's first group. `first(programs())` is the number of all.
  [[nodiscard]] int first(int program) const { return firsts_[program]; }
  /// The indices of a group's instructions in its program.
  [[nodiscard]] std::span<const int> steps(int group) const { return steps_[group]; }

  /// The groups as a transport takes them. It may be called once.
  [[nodiscard]] std::vector<MessageGroup> take_groups() { return std::move(groups_); }

 private:
  std::vector<int> firsts_{0};
  std::vector<std::vector<int>> steps_;
  std::vector<MessageGroup> groups_;
};

}  // namespace hyfft::engine
