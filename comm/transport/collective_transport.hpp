// What the transports that move rounds have in common.
#pragma once

#include <array>

#include "comm/transport/transport.hpp"

namespace hyfft {

/// Rounds have no tags, so those of different kinds of call would be mistaken for each other. An error
/// agreement therefore opens each call, while the first kernels run.
class CollectiveTransport : public Transport {
 public:
  void begin(int kind) final;
  [[nodiscard]] bool is_ready() final;
  void start(int round) final;
  std::span<const int> poll() final;
  void give_up(std::shared_ptr<void> memory) noexcept final;

 protected:
  /// Collective.
  CollectiveTransport(const Communicator& communicator, std::size_t rounds);

  /// Its own, so that its collectives never meet those of a rank that is doing something else.
  [[nodiscard]] MPI_Comm handle() const { return communicator_.handle(); }

 private:
  virtual void launch(int round) = 0;
  [[nodiscard]] virtual bool has_arrived(int round) = 0;
  /// Drops the rounds, and returns whether the transport may go on using the memory of any.
  virtual bool drop() noexcept = 0;

  struct PendingAllreduce {
    MPI_Request request = MPI_REQUEST_NULL;
    std::array<int, 2> extremes{};  // of kind * ranks + rank: the greatest, and minus the least
  };

  Communicator communicator_;
  std::unique_ptr<PendingAllreduce> pending_allreduce_ = std::make_unique<PendingAllreduce>();
  int kind_ = 0;
  int oldest_ = 0;  // the rounds under way, half-open
  int end_ = 0;
  std::vector<int> finished_;
};

}  // namespace hyfft
