#include "comm/transport/all_to_all.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <list>
#include <map>

#include "comm/bootstrap/leak.hpp"
#include "comm/transport/datatype.hpp"

namespace hyfft {
namespace {

/// What a round sends, or what it receives: one datatype for each rank.
struct PeerDatatypes {
  PeerDatatypes(const MessageGroup& round, Message::Way way, int ranks, Index piece_bytes)
      : counts(ranks), types(ranks, MPI_BYTE) {
    std::map<int, MessageGroup> by_rank;
    for (const Message& message : round) {
      if (message.way != way) continue;
      if (by_rank.empty()) base = message.data;
      by_rank[message.rank].push_back(message);
    }
    for (const auto& [rank, messages] : by_rank) {
      types[rank] = owned.emplace_back(messages, base, piece_bytes).handle();
      counts[rank] = 1;
    }
  }

  void* base = this;  // if unused, it must still differ from the other side's, or MPI sees aliasing
  std::vector<int> counts;
  std::vector<MPI_Datatype> types;
  std::list<Datatype> owned;
};

struct Round {
  Round(const MessageGroup& round, int ranks, Index piece_bytes)
      : out(round, Message::Way::out, ranks, piece_bytes),
        in(round, Message::Way::in, ranks, piece_bytes),
        zeros(ranks) {}

  PeerDatatypes out;
  PeerDatatypes in;
  std::vector<int> zeros;
  MPI_Request request = MPI_REQUEST_NULL;
};

// More MPI libraries accept GPU memory in the blocking all-to-all, but neither an abort message nor the
// timeout could interrupt that.
//
// Rounds have no tags, so those of a forward and of a backward call could be mistaken for each other. Each
// call therefore starts with a non-blocking allreduce of its kind, which overlaps the first kernels.
class AllToAllTransport final : public Transport {
 public:
  AllToAllTransport(const Communicator& communicator, const std::vector<MessageGroup>& rounds,
                    Index piece_bytes)
      : communicator_(communicator.duplicate()), rounds_(rounds.size()) {
    finished_.reserve(rounds.size());
    std::vector<char> is_used(rounds.size());
    std::ranges::transform(rounds, is_used.begin(), std::not_fn(&MessageGroup::empty));
    const std::vector<std::vector<char>> by_rank = communicator.gather_lists(is_used);
    for (std::size_t i = 0; i < rounds.size(); ++i) {
      if (std::ranges::any_of(by_rank, [&](const std::vector<char>& theirs) { return theirs[i] != 0; }))
        rounds_[i] = std::make_unique<Round>(rounds[i], communicator.size(), piece_bytes);
    }
  }

  void begin(int kind) override {
    kind_ = kind;
    const int mine = kind * communicator_.size() + communicator_.rank();
    allreduce_->extremes = {mine, -mine};
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, allreduce_->extremes.data(), 2, MPI_INT, MPI_MAX,
                             communicator_.handle(), &allreduce_->request),
              "waiting for other ranks");
  }

  [[nodiscard]] bool is_ready() override {
    if (allreduce_->request == MPI_REQUEST_NULL) return true;
    int all_are_here = 0;
    check_mpi(MPI_Test(&allreduce_->request, &all_are_here, MPI_STATUS_IGNORE), "waiting for other ranks");
    if (all_are_here == 0) return false;
    for (const int theirs : {allreduce_->extremes[0], -allreduce_->extremes[1]}) {
      if (theirs / communicator_.size() != kind_) fail_for_mismatched_call(theirs % communicator_.size());
    }
    return true;
  }

  void start(int round) override {
    if (oldest_ == end_) oldest_ = round;
    end_ = round + 1;
    if (!rounds_[round]) return;
    auto& [out, in, zeros, request] = *rounds_[round];
    check_mpi(
        MPI_Ialltoallw(out.base, out.counts.data(), zeros.data(), out.types.data(), in.base, in.counts.data(),
                       zeros.data(), in.types.data(), communicator_.handle(), &request),
        "starting an all-to-all");
  }

  std::span<const int> poll() override {
    finished_.clear();
    while (oldest_ < end_ && has_arrived(oldest_)) finished_.push_back(oldest_++);
    return finished_;
  }

  // MPI cannot cancel a collective, so what one works on is never freed.
  void give_up(std::shared_ptr<void> memory) noexcept override {
    communicator_.leak_communicator();
    leak(allreduce_);
    for (std::unique_ptr<Round>& round : rounds_) {
      if (!round || round->request == MPI_REQUEST_NULL) continue;
      leak(round);
      leak(memory);
    }
  }

 private:
  struct Allreduce {
    MPI_Request request = MPI_REQUEST_NULL;
    std::array<int, 2> extremes{};  // of kind * ranks + rank: the greatest, and minus the least
  };

  [[nodiscard]] bool has_arrived(int round) {
    int is_done = 1;
    if (rounds_[round])
      check_mpi(MPI_Test(&rounds_[round]->request, &is_done, MPI_STATUS_IGNORE), "waiting for an all-to-all");
    return is_done != 0;
  }

  // It is its own, so that its collectives never match those of a rank that does something else.
  Communicator communicator_;
  std::vector<std::unique_ptr<Round>> rounds_;  // null for a round that is empty on all ranks
  std::unique_ptr<Allreduce> allreduce_ = std::make_unique<Allreduce>();
  int kind_ = 0;
  int oldest_ = 0;  // the rounds in flight are [oldest_, end_)
  int end_ = 0;
  std::vector<int> finished_;
};

}  // namespace

std::unique_ptr<Transport> open_all_to_all(const Communicator& communicator,
                                           const std::vector<MessageGroup>& rounds, Index piece_bytes) {
  return std::make_unique<AllToAllTransport>(communicator, rounds, piece_bytes);
}

}  // namespace hyfft
