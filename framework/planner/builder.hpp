// Takes steps in an order that would be right on a single stream, and works out what each must wait for.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "framework/planner/history.hpp"
#include "framework/planner/machine.hpp"
#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// How many chunks have memory at one time: one being computed, one on the wire, and one ready to follow it.
constexpr int chunks_in_flight = 3;

/// Of arrays that follow each other in a buffer, in bytes.
constexpr Index array_alignment = 256;

/// What a buffer is for. Buffers of one part, use and slot are the same memory.
enum class Use { grid, send_buffer, receive_buffer, outgoing_staging, incoming_staging };

/// Which way a step moves data. Each has streams of its own if there are enough.
enum class Traffic { outgoing, local, incoming };

class Builder {
 public:
  Builder(const Machine& machine, const Rank& rank);

  [[nodiscard]] const Machine& machine() const { return machine_; }
  [[nodiscard]] const Rank& rank() const { return rank_; }
  [[nodiscard]] int first_part() const { return machine_.first_part(rank_.number); }
  /// From a number in the whole machine to one in this rank.
  [[nodiscard]] int local(int part) const { return part - first_part(); }
  [[nodiscard]] bool is_mine(int part) const { return local(part) >= 0 && local(part) < rank_.parts(); }
  [[nodiscard]] Schedule& schedule() { return schedule_; }
  [[nodiscard]] const Schedule& schedule() const { return schedule_; }

  int add_buffer(int part, Buffer::Kind kind, int argument = 0);
  int buffer_for(int part, Buffer::Kind kind, Use use, int slot);

  /// Grows the array's buffer to hold it. Returns all of it.
  Region add_array(const Array& array) { return add_array(array, array.box); }
  /// The same for an array that ends in memory where the box `last` does.
  Region add_array(const Array& array, const Block& last);

  [[nodiscard]] int stream_for(Traffic traffic, int chunk) const;

  /// Two ranks that count their messages in the same order give each the same number.
  int next_number(Step::Kind kind, int peer) { return message_counts_[{kind, peer}]++; }

  /// Ignores a step that touches nothing.
  void add(Step step);

 private:
  [[nodiscard]] int stream_index_of(const Step& step) const {
    return step.part * rank_.streams + step.stream;
  }
  [[nodiscard]] std::vector<int> fewest_waits(const Step& step, std::vector<int> conflicts);

  const Machine& machine_;
  const Rank& rank_;
  Schedule schedule_;
  std::map<std::tuple<int, Buffer::Kind, Use, int>, int> buffers_;
  std::map<std::pair<Step::Kind, int>, int> message_counts_;
  std::vector<History> history_;  // by buffer, tagged with steps
  std::map<std::pair<int, int>, int>
      awaited_;  // by two lanes: the last step of one that the other waited for
};

}  // namespace hyfft::planner
