// Messages between ranks that fly while the caller does other things.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "comm/bootstrap/communicator.hpp"

namespace hyfft {

struct Message {
  enum class Way { out, in };

  Way way = Way::out;
  std::byte* data = nullptr;
  Index bytes = 0;
  int rank = 0;
  int number = 0;     ///< tells apart the messages from one rank to another; at most `max_number()`
  int part = 0;       ///< of this rank, whose memory it is
  int peer_part = 0;  ///< at the other end, numbered over all ranks
};

/// Only the thread that may call MPI uses it, and only with several ranks.
class PointToPoint {
 public:
  /// Longer messages go in several pieces, since MPI counts in `int`.
  static constexpr Index default_piece_bytes = Index{1} << 30;

  explicit PointToPoint(const Communicator& communicator, Index piece_bytes = default_piece_bytes);

  [[nodiscard]] int max_number() const { return max_tag_ - Channel::first_free_tag; }

  /// Makes room, so that starting and polling that many messages allocates nothing.
  void reserve(std::size_t messages);

  /// `request_index` is what `poll` will call it.
  void start(const Message& message, int request_index);
  /// The same for what `type` lists from `first.data` on, in place of its bytes.
  void start(const Message& first, MPI_Datatype type, int request_index);

  /// Moves messages along. Returns the request indices of those that have just finished, valid until the next
  /// call.
  std::span<const int> poll();

  /// The number of the oldest message from that rank for which no receive has been started, if there is one.
  [[nodiscard]] std::optional<int> peek(int rank) const;

  /// Drops all messages under way. MPI may go on using their `memory`, which is kept for as long.
  void give_up(std::shared_ptr<void> memory) noexcept;

 private:
  void post(const Message& message, void* data, int count, MPI_Datatype type, int request_index);

  MPI_Comm handle_;
  Index piece_bytes_;
  int max_tag_ = 0;
  std::vector<MPI_Request> requests_;  // the pieces of a message stand side by side
  std::vector<int> request_indices_;   // of each request
  std::vector<int> indices_;
  std::vector<int> finished_;
};

}  // namespace hyfft
