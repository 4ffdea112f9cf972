#include "comm/transport/point_to_point.hpp"

#include <algorithm>
#include <utility>

#include "comm/bootstrap/deferred_free.hpp"

namespace hyfft {

PointToPoint::PointToPoint(const Communicator& communicator, Index piece_bytes)
    : handle_(communicator.handle()), piece_bytes_(piece_bytes) {
  int* limit = nullptr;
  int found = 0;
  check_mpi(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&limit), &found),
            "asking for its tags");
  max_tag_ = *limit;
}

void PointToPoint::reserve(std::size_t messages) {
  requests_.reserve(messages);
  for (std::vector<int>* list : {&request_indices_, &indices_, &finished_}) list->reserve(messages);
}

// Pieces share a tag: MPI matches them in the order they were started.
void PointToPoint::start(const Message& message, int request_index) {
  for (Index done = 0; done < message.bytes; done += piece_bytes_)
    post(message, message.data + done, static_cast<int>(std::min(piece_bytes_, message.bytes - done)),
         MPI_BYTE, request_index);
}

void PointToPoint::start(const Message& first, MPI_Datatype type, int request_index) {
  post(first, first.data, 1, type, request_index);
}

void PointToPoint::post(const Message& message, void* data, int count, MPI_Datatype type, int request_index) {
  const int tag = message.number + Channel::first_free_tag;
  MPI_Request* request = &requests_.emplace_back(MPI_REQUEST_NULL);
  request_indices_.push_back(request_index);
  if (message.way == Message::Way::out) {
    check_mpi(MPI_Isend(data, count, type, message.rank, tag, handle_, request), "sending");
  } else {
    check_mpi(MPI_Irecv(data, count, type, message.rank, tag, handle_, request), "receiving");
  }
}

std::span<const int> PointToPoint::poll() {
  finished_.clear();
  if (requests_.empty()) return finished_;
  int count = 0;
  indices_.resize(requests_.size());
  check_mpi(MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count, indices_.data(),
                         MPI_STATUSES_IGNORE),
            "waiting for messages");
  if (count == 0) return finished_;

  std::size_t kept = 0;
  for (std::size_t i = 0; i < requests_.size(); ++i) {
    const int request_index = request_indices_[i];
    if (requests_[i] != MPI_REQUEST_NULL) {
      requests_[kept] = requests_[i];
      request_indices_[kept++] = request_index;
      continue;
    }
    const bool is_last_piece = i + 1 == request_indices_.size() || request_indices_[i + 1] != request_index;
    if (is_last_piece && (kept == 0 || request_indices_[kept - 1] != request_index))
      finished_.push_back(request_index);
  }
  requests_.resize(kept);
  request_indices_.resize(kept);
  return finished_;
}

std::optional<int> PointToPoint::peek(int rank) const {
  int found = 0;
  MPI_Status status;
  check_mpi(MPI_Iprobe(rank, MPI_ANY_TAG, handle_, &found, &status), "waiting for messages");
  if (found == 0 || status.MPI_TAG < Channel::first_free_tag) return std::nullopt;
  return status.MPI_TAG - Channel::first_free_tag;
}

void PointToPoint::give_up(std::shared_ptr<void> memory) noexcept {
  for (MPI_Request& request : requests_) {
    if (request == MPI_REQUEST_NULL) continue;
    int is_done = 0;
    MPI_Cancel(&request);
    MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
  }
  std::erase(requests_, MPI_REQUEST_NULL);
  if (!requests_.empty()) keep_until_over(std::exchange(requests_, {}), std::move(memory));
  request_indices_.clear();
}

}  // namespace hyfft
