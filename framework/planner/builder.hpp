// Dependency analysis. The builder takes steps in an order that would be correct on a single stream, and
// derives what each must wait for from the reads and writes that conflict.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "framework/planner/history.hpp"
#include "framework/planner/machine.hpp"
#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// How many chunks hold memory at one time: one being computed, one being sent, and one ready to be sent
/// next.
constexpr int chunks_in_flight = 3;

/// The alignment in bytes of arrays that follow each other in a buffer.
constexpr Index array_alignment = 256;

/// What a buffer is for. `buffer_for` returns the same buffer for the same part, kind, use and slot.
enum class Use { grid, send_buffer, receive_buffer };

/// Which way a step moves data. Each direction has streams of its own, if there are enough streams.
enum class TrafficDirection { outgoing, local, incoming };

class Builder {
 public:
  Builder(const Machine& machine, const Rank& rank);

  [[nodiscard]] const Machine& machine() const { return machine_; }
  [[nodiscard]] const Rank& rank() const { return rank_; }
  [[nodiscard]] int first_part() const { return machine_.first_part(rank_.number); }
  /// Converts a part's global number to its number within this rank.
  [[nodiscard]] int local(int part) const { return part - first_part(); }
  [[nodiscard]] bool is_mine(int part) const { return local(part) >= 0 && local(part) < rank_.parts(); }
  [[nodiscard]] Schedule& schedule() { return schedule_; }
  [[nodiscard]] const Schedule& schedule() const { return schedule_; }

  int add_buffer(int part, Buffer::Kind kind, int argument = 0);
  int buffer_for(int part, Buffer::Kind kind, Use use, int slot);

  /// Adds an array, and grows its buffer to hold it. Returns the region of the whole array.
  Region add_array(const Array& array) { return add_array(array, array.box); }
  /// The same for an array of which the buffer holds nothing beyond the box `last`.
  Region add_array(const Array& array, const Block& last);

  [[nodiscard]] int stream_for(TrafficDirection traffic, int chunk) const;

  /// Numbers the sends to a rank, or the receives from it. Both ranks go through their messages in the same
  /// order, so they give each message the same number.
  int next_number(Step::Kind kind, int peer) { return message_counts_[{kind, peer}]++; }
  /// The bytes that have been sent from a part's memory so far, or received into it, on the direct route.
  Index& link_bytes(Step::Kind kind, int part) { return link_bytes_[{kind, part}]; }

  /// Appends a step and fills in its waits. A step that touches no memory is dropped.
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
  std::map<std::pair<Step::Kind, int>, Index> link_bytes_;
  std::vector<History> history_;  // by buffer; the tags are indices of steps
  std::map<std::pair<int, int>, int>
      awaited_;  // by two streams: the last step of the second that the first has waited for
};

}  // namespace hyfft::planner
