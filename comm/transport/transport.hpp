// Messages between ranks, and the interface of the two transports that the host drives: point-to-point MPI,
// and MPI's all-to-all. NCCL is ordered on streams instead; see `nccl.hpp`.
#pragma once

#include <cstddef>
#include <hyfft/options.hpp>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "comm/bootstrap/communicator.hpp"
#include "kernels/device/part.hpp"

namespace hyfft {

struct Message {
  enum class Way { out, in };

  Way way = Way::out;
  std::byte* data = nullptr;
  Index bytes = 0;
  int rank = 0;
  int number = 0;     ///< tells apart the messages from one rank to another
  int part = 0;       ///< the part of this rank that owns `data`
  int peer_part = 0;  ///< a part at the other end, numbered over all ranks; under NCCL, the only one
};

/// MPI counts in `int`, so a longer message is described to it in pieces of this length.
constexpr Index default_piece_bytes = Index{1} << 30;

/// Messages that start and finish together, in the order of their numbers.
using MessageGroup = std::vector<Message>;

/// Whether each message group is an exchange round. All ranks then have the same rounds, and start them in
/// the same order, even those that are empty. Otherwise a message group is a single message, and may start at
/// any time.
constexpr bool moves_rounds(Exchange transport_kind) { return transport_kind != Exchange::p2p; }

/// A transport is given all of its message groups when it is opened, and they are named by their indices in
/// that list. Only a thread that may call MPI uses it. Once open, it neither waits nor allocates.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  /// Begins a call, which must be of the same kind on all ranks. No message group may start until `is_ready`.
  virtual void begin(int /*kind*/) {}
  /// Throws if a rank has begun another kind of call.
  [[nodiscard]] virtual bool is_ready() { return true; }

  virtual void start(int group) = 0;
  /// Makes progress. Returns the message groups that have just finished, valid until the next poll.
  virtual std::span<const int> poll() = 0;

  /// The number of the oldest message from that rank for which no receive has been started. Empty if there is
  /// none, or if this transport sends no numbers.
  [[nodiscard]] virtual std::optional<int> peek(int /*rank*/) const { return std::nullopt; }

  /// After a failure, cancels what it can of the messages in flight. It keeps their `memory` for as long as
  /// MPI may touch it.
  virtual void give_up(std::shared_ptr<void> memory) noexcept = 0;
};

std::string describe_mismatched_call(std::optional<int> rank);
[[noreturn]] void fail_for_mismatched_call(std::optional<int> rank);

/// Collective. Never returns `automatic`. Throws on all ranks if the transport that was asked for cannot work
/// with these devices.
Exchange choose_transport(Exchange wanted, const Communicator& communicator,
                          const std::vector<Device>& devices);

/// Collective. Opens one of MPI's two transports.
std::unique_ptr<Transport> open_transport(Exchange transport_kind, const Communicator& communicator,
                                          const Parts& parts, std::vector<MessageGroup> groups);

}  // namespace hyfft
