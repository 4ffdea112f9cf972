#include "comm/transport/point_to_point.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "comm/bootstrap/deferred_free.hpp"
#include "comm/bootstrap/leak.hpp"

namespace hyfft {
namespace {

void require_enough_tags(const std::vector<MessageGroup>& groups) {
  int* max_tag = nullptr;
  int found = 0;
  check_mpi(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&max_tag), &found),
            "asking for its tags");
  const int max_number = *max_tag - Channel::first_free_tag;
  if (std::ranges::any_of(groups, [&](const MessageGroup& group) { return group[0].number > max_number; }))
    fail("two ranks would exchange more messages than MPI has tags ({}); lower HYFFT_CHUNKS", max_number);
}

/// Keeps `memory` until the requests have finished, as they will once their peers close the communicator.
void free_after_requests(std::vector<MPI_Request> requests, std::shared_ptr<void> memory) noexcept try {
  defer_free(FreeAfter::requests, [pending = std::move(requests), memory]() mutable {
    int are_done = 0;
    check_mpi(MPI_Testall(static_cast<int>(pending.size()), pending.data(), &are_done, MPI_STATUSES_IGNORE),
              "freeing a communication buffer");
    return are_done != 0;
  });
} catch (const std::exception&) {
  leak(memory);
}

class PointToPointTransport final : public Transport {
 public:
  PointToPointTransport(const Communicator& communicator, const Parts& parts,
                        std::vector<MessageGroup> groups, Index piece_bytes)
      : handle_(communicator.handle()), parts_(parts), groups_(std::move(groups)), piece_bytes_(piece_bytes) {
    require_enough_tags(groups_);
    requests_.reserve(groups_.size());
    for (std::vector<int>* list : {&request_groups_, &indices_, &finished_}) list->reserve(groups_.size());
  }

  void start(int group) override {
    const Message& message = groups_[group][0];
    const Part::Scope scope(*parts_[message.part]);  // some MPIs assume that the memory is the current GPU's
    // The pieces can share a tag, because MPI matches them in the order in which they were started.
    for (Index done = 0; done < message.bytes; done += piece_bytes_)
      post(group, message.data + done, static_cast<int>(std::min(piece_bytes_, message.bytes - done)));
  }

  std::span<const int> poll() override {
    finished_.clear();
    if (requests_.empty()) return finished_;
    int count = 0;
    indices_.resize(requests_.size());
    check_mpi(MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count, indices_.data(),
                           MPI_STATUSES_IGNORE),
              "waiting for messages");
    if (count != 0) remove_finished_requests();
    return finished_;
  }

  [[nodiscard]] std::optional<int> peek(int rank) const override {
    int found = 0;
    MPI_Status status;
    check_mpi(MPI_Iprobe(rank, MPI_ANY_TAG, handle_, &found, &status), "waiting for messages");
    if (found == 0 || status.MPI_TAG < Channel::first_free_tag) return std::nullopt;
    return status.MPI_TAG - Channel::first_free_tag;
  }

  void give_up(std::shared_ptr<void> memory) noexcept override {
    for (MPI_Request& request : requests_) {
      if (request == MPI_REQUEST_NULL) continue;
      int is_done = 0;
      MPI_Cancel(&request);
      MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    }
    std::erase(requests_, MPI_REQUEST_NULL);
    if (!requests_.empty()) free_after_requests(std::exchange(requests_, {}), std::move(memory));
    request_groups_.clear();
  }

 private:
  void post(int group, void* data, int count) {
    const Message& message = groups_[group][0];
    const int tag = message.number + Channel::first_free_tag;
    MPI_Request* request = &requests_.emplace_back(MPI_REQUEST_NULL);
    request_groups_.push_back(group);
    if (message.way == Message::Way::out) {
      check_mpi(MPI_Isend(data, count, MPI_BYTE, message.rank, tag, handle_, request), "sending");
    } else {
      check_mpi(MPI_Irecv(data, count, MPI_BYTE, message.rank, tag, handle_, request), "receiving");
    }
  }

  /// Adds to `finished_` each message group that is left with no request.
  void remove_finished_requests() {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      const int group = request_groups_[i];
      if (requests_[i] != MPI_REQUEST_NULL) {
        requests_[kept] = requests_[i];
        request_groups_[kept++] = group;
        continue;
      }
      const bool is_last_piece = i + 1 == request_groups_.size() || request_groups_[i + 1] != group;
      if (is_last_piece && (kept == 0 || request_groups_[kept - 1] != group)) finished_.push_back(group);
    }
    requests_.resize(kept);
    request_groups_.resize(kept);
  }

  MPI_Comm handle_;
  const Parts& parts_;
  std::vector<MessageGroup> groups_;
  Index piece_bytes_;
  std::vector<MPI_Request> requests_;  // the pieces of one message are adjacent
  std::vector<int> request_groups_;    // the message group of each request
  std::vector<int> indices_;           // MPI_Testsome's output, which is not read
  std::vector<int> finished_;
};

}  // namespace

std::unique_ptr<Transport> open_point_to_point(const Communicator& communicator, const Parts& parts,
                                               std::vector<MessageGroup> groups, Index piece_bytes) {
  return std::make_unique<PointToPointTransport>(communicator, parts, std::move(groups), piece_bytes);
}

}  // namespace hyfft
