// The base of the transports that move whole exchange rounds: the all-to-all and NCCL.
#pragma once

#include <array>

#include "comm/transport/transport.hpp"

namespace hyfft {

/// Rounds have no tags, so those of a forward and of a backward call could be mistaken for each other. Each
/// call therefore starts with a non-blocking allreduce of its kind, which overlaps the first kernels.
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

  /// The transport's own communicator, so that its collectives never match those of a rank that is doing
  /// something else.
  [[nodiscard]] MPI_Comm handle() const { return communicator_.handle(); }

 private:
  virtual void launch(int round) = 0;
  [[nodiscard]] virtual bool has_arrived(int round) = 0;
  /// Gives up the rounds in flight. Returns whether MPI or NCCL may go on using the memory of any.
  virtual bool drop() noexcept = 0;

  struct PendingAllreduce {
    MPI_Request request = MPI_REQUEST_NULL;
    std::array<int, 2> extremes{};  // of kind * ranks + rank: the greatest, and minus the least
  };

  Communicator communicator_;
  std::unique_ptr<PendingAllreduce> pending_allreduce_ = std::make_unique<PendingAllreduce>();
  int kind_ = 0;
  int oldest_ = 0;  // the rounds in flight are [oldest_, end_)
  int end_ = 0;
  std::vector<int> finished_;
};

}  // namespace hyfft
