// A private MPI communicator on which no wait is endless: the abort message of a rank that has failed ends
// it, and so does the timeout.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>

#include "comm/bootstrap/cause.hpp"
#include "comm/bootstrap/mpi_status.hpp"

namespace hyfft {

/// With one rank it never calls MPI. If anything here throws, the channel is abandoned.
class Channel {
 public:
  /// Those below `first_free_tag` are the channel's own.
  enum Tag { abort_tag, ping_tag, pong_tag, close_tag, agreement_tag, data_tag, first_free_tag };

  Channel() = default;
  /// Collective. A duplicate of the caller's.
  explicit Channel(MPI_Comm original, double timeout = 0);
  Channel(Channel&& other) noexcept;
  Channel& operator=(Channel&& other) noexcept;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  [[nodiscard]] int rank() const { return state_.rank; }
  [[nodiscard]] int size() const { return state_.size; }

  /// The communicator of several ranks, once this thread is known to be allowed to use it.
  [[nodiscard]] MPI_Comm handle() const;

  /// How many seconds a rank waits for the others; 0 is for ever.
  [[nodiscard]] double timeout() const { return state_.timeout; }
  void set_timeout(double seconds) { state_.timeout = seconds; }

  /// Ends its use because of the exception that is being handled, and tells the other ranks unless one of
  /// them already has. Returns what all are to report.
  Cause abandon() const noexcept;
  [[nodiscard]] bool is_abandoned() const { return state_.is_abandoned; }
  /// Ends its use with a collective of MPI's under way, which nothing can cancel. It is then never freed.
  void leak_communicator() const noexcept { state_.is_abandoned = state_.is_leaked = true; }

  /// For a loop that waits. Throws a PeerError if another rank has sent an abort message.
  void check_for_abort() const;
  /// It asks which ranks are in such a loop, and names those that do not answer: of `awaited`, if it can.
  [[noreturn]] void fail_for_timeout(const std::set<int>& awaited = {}) const;

  /// Asks until it is over, or until an abort message or the timeout throws.
  void wait_until(const std::function<bool()>& is_over) const;

  /// Sends to one rank and receives from another; either may be `MPI_PROC_NULL`. If it throws, MPI may go on
  /// using the memory of both.
  void shift(std::span<const std::byte> out, int to, std::span<std::byte> in, int from, Tag tag) const;
  /// Says that this rank has done all its shifts of a collective. Should it fail now, the others still finish
  /// that one.
  void end_collective() const { ++state_.collectives; }

  /// Another of the same ranks. Collective, and all of them must be known to come.
  [[nodiscard]] Channel make_duplicate() const;

 private:
  struct AbortMessage {
    std::int64_t serial;        // of its channel
    std::uint64_t collectives;  // that its sender had ended
    Cause cause;
  };

  struct State {
    MPI_Comm communicator = MPI_COMM_NULL;
    int rank = 0;
    int size = 1;
    std::int64_t serial = 0;  // MPI may hand the late messages of a freed communicator to a new one
    double timeout = 0;
    std::uint64_t collectives = 0;
    std::optional<AbortMessage> abort_message{};  // the earliest that has come
    bool is_abandoned = false;
    bool is_leaked = false;
  };

  void become_duplicate(MPI_Comm original, const Channel& watcher);
  void wait(std::span<MPI_Request> requests) const;
  void post(int to, Tag tag, std::span<const std::byte> bytes = {}) const noexcept;
  /// Receives a message that has come, if one has. Returns its sender.
  [[nodiscard]] std::optional<int> take(Tag tag, std::span<std::byte> bytes = {}) const;
  [[nodiscard]] std::set<int> find_silent() const;

  mutable State state_;
};

}  // namespace hyfft
