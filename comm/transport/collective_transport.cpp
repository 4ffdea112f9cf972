#include "comm/transport/collective_transport.hpp"

#include "comm/bootstrap/leak.hpp"

namespace hyfft {

CollectiveTransport::CollectiveTransport(const Communicator& communicator, std::size_t rounds)
    : communicator_(communicator.duplicate()) {
  finished_.reserve(rounds);
}

void CollectiveTransport::begin(int kind) {
  kind_ = kind;
  const int mine = kind * communicator_.size() + communicator_.rank();
  pending_allreduce_->extremes = {mine, -mine};
  check_mpi(MPI_Iallreduce(MPI_IN_PLACE, pending_allreduce_->extremes.data(), 2, MPI_INT, MPI_MAX, handle(),
                           &pending_allreduce_->request),
            "waiting for other ranks");
}

bool CollectiveTransport::is_ready() {
  if (pending_allreduce_->request == MPI_REQUEST_NULL) return true;
  int all_are_here = 0;
  check_mpi(MPI_Test(&pending_allreduce_->request, &all_are_here, MPI_STATUS_IGNORE),
            "waiting for other ranks");
  if (all_are_here == 0) return false;
  for (const int theirs : {pending_allreduce_->extremes[0], -pending_allreduce_->extremes[1]}) {
    if (theirs / communicator_.size() != kind_) fail_for_mismatched_call(theirs % communicator_.size());
  }
  return true;
}

void CollectiveTransport::start(int round) {
  if (oldest_ == end_) oldest_ = round;
  end_ = round + 1;
  launch(round);
}

std::span<const int> CollectiveTransport::poll() {
  finished_.clear();
  while (oldest_ < end_ && has_arrived(oldest_)) finished_.push_back(oldest_++);
  return finished_;
}

// MPI cannot cancel a collective, so what one works on is never freed.
void CollectiveTransport::give_up(std::shared_ptr<void> memory) noexcept {
  communicator_.leak_communicator();
  leak(pending_allreduce_);
  if (drop()) leak(memory);
}

}  // namespace hyfft
