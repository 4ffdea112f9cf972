// A private MPI communicator whose waits can be interrupted, by the abort message of a rank that has failed
// or by the timeout.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "comm/bootstrap/cause.hpp"
#include "comm/bootstrap/mpi_status.hpp"

namespace hyfft {

std::string describe_timeout(double seconds, const std::set<int>& late);

/// With one rank, it makes no MPI call after its constructor. If a wait or a message fails, the channel is
/// abandoned and refuses further use.
class Channel {
 public:
  /// Tags below `first_free_tag` are reserved for the channel.
  enum Tag { abort_tag, ping_tag, pong_tag, close_tag, agreement_tag, data_tag, first_free_tag };

  Channel() = default;
  /// Collective. Duplicates the caller's communicator.
  explicit Channel(MPI_Comm original, double timeout = 0);
  Channel(Channel&& other) noexcept;
  Channel& operator=(Channel&& other) noexcept;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  [[nodiscard]] int rank() const { return state_.rank; }
  [[nodiscard]] int size() const { return state_.size; }

  /// The MPI communicator, which is null with one rank. Throws if this thread may not call MPI, or if the
  /// channel is abandoned.
  [[nodiscard]] MPI_Comm handle() const;

  /// How many seconds a rank waits for the others; 0 is for ever.
  [[nodiscard]] double timeout() const { return state_.timeout; }
  void set_timeout(double seconds) { state_.timeout = seconds; }

  /// Abandons the channel because of the exception that is being handled. Sends every other rank an abort
  /// message, unless it was abandoned before. Returns the error that all ranks are to report.
  Cause abandon() const noexcept;
  [[nodiscard]] bool is_abandoned() const { return state_.is_abandoned; }
  /// Abandons the channel while an MPI collective is pending on it. Nothing can cancel one, so the
  /// communicator is never freed.
  void leak_communicator() const noexcept { state_.is_abandoned = state_.is_leaked = true; }

  /// Every loop that waits for other ranks calls this. It answers pings, and throws a PeerError if another
  /// rank has sent an abort message.
  void check_for_abort() const;
  /// Throws the timeout's error. It first pings all ranks, and names those that do not answer, preferring
  /// those in `awaited`.
  [[noreturn]] void fail_for_timeout(const std::set<int>& awaited = {}) const;

  /// Polls `is_over` until it is true. Throws on an abort message or the timeout.
  void wait_until(const std::function<bool()>& is_over) const;

  /// Like MPI_Sendrecv: sends to one rank and receives from another, either of which may be `MPI_PROC_NULL`.
  /// If it throws, MPI may go on using both buffers.
  void shift(std::span<const std::byte> out, int to, std::span<std::byte> in, int from, Tag tag) const;
  /// Marks that this rank has sent and received all of a collective's messages. If it fails after this, the
  /// other ranks still finish that collective before they act on its abort message.
  void end_collective() const { ++state_.collectives; }

  /// Collective. Makes another channel of the same ranks. The caller must already know that all of them will
  /// call it.
  [[nodiscard]] Channel make_duplicate() const;

 private:
  struct AbortMessage {
    std::int64_t serial;        // identifies the channel on which it was sent
    std::uint64_t collectives;  // how many its sender had finished
    Cause cause;
  };

  struct State {
    MPI_Comm communicator = MPI_COMM_NULL;
    int rank = 0;
    int size = 1;
    std::int64_t serial = 0;  // identifies it, as MPI may deliver a freed communicator's messages here
    double timeout = 0;
    std::uint64_t collectives = 0;
    std::optional<AbortMessage> abort_message{};  // of those received, that of the earliest failure
    bool is_abandoned = false;
    bool is_leaked = false;
  };

  void become_duplicate(MPI_Comm original, const Channel& watcher);
  void wait(std::span<MPI_Request> requests) const;
  void post(int to, Tag tag, std::span<const std::byte> bytes = {}) const noexcept;
  /// Receives a message with that tag, if one has arrived. Returns its sender.
  [[nodiscard]] std::optional<int> take(Tag tag, std::span<std::byte> bytes = {}) const;
  [[nodiscard]] std::set<int> find_silent() const;

  mutable State state_;
};

}  // namespace hyfft
