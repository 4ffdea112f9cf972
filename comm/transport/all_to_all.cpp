#include "comm/transport/all_to_all.hpp"

#include <algorithm>
#include <functional>
#include <list>
#include <map>

#include "comm/bootstrap/leak.hpp"
#include "comm/transport/collective_transport.hpp"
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
class AllToAllTransport final : public CollectiveTransport {
 public:
  AllToAllTransport(const Communicator& communicator, const std::vector<MessageGroup>& rounds,
                    Index piece_bytes)
      : CollectiveTransport(communicator, rounds.size()), rounds_(rounds.size()) {
    std::vector<char> is_used(rounds.size());
    std::ranges::transform(rounds, is_used.begin(), std::not_fn(&MessageGroup::empty));
    const std::vector<std::vector<char>> by_rank = communicator.gather_lists(is_used);
    for (std::size_t i = 0; i < rounds.size(); ++i) {
      if (std::ranges::any_of(by_rank, [&](const std::vector<char>& theirs) { return theirs[i] != 0; }))
        rounds_[i] = std::make_unique<Round>(rounds[i], communicator.size(), piece_bytes);
    }
  }

 private:
  void launch(int round) override {
    if (!rounds_[round]) return;
    auto& [out, in, zeros, request] = *rounds_[round];
    check_mpi(MPI_Ialltoallw(out.base, out.counts.data(), zeros.data(), out.types.data(), in.base,
                             in.counts.data(), zeros.data(), in.types.data(), handle(), &request),
              "starting an all-to-all");
  }

  [[nodiscard]] bool has_arrived(int round) override {
    int is_done = 1;
    if (rounds_[round])
      check_mpi(MPI_Test(&rounds_[round]->request, &is_done, MPI_STATUS_IGNORE), "waiting for an all-to-all");
    return is_done != 0;
  }

  bool drop() noexcept override {
    bool is_any_under_way = false;
    for (std::unique_ptr<Round>& round : rounds_) {
      if (!round || round->request == MPI_REQUEST_NULL) continue;
      leak(round);
      is_any_under_way = true;
    }
    return is_any_under_way;
  }

  std::vector<std::unique_ptr<Round>> rounds_;  // null for a round that is empty on all ranks
};

}  // namespace

std::unique_ptr<Transport> open_all_to_all(const Communicator& communicator,
                                           const std::vector<MessageGroup>& rounds, Index piece_bytes) {
  return std::make_unique<AllToAllTransport>(communicator, rounds, piece_bytes);
}

}  // namespace hyfft
