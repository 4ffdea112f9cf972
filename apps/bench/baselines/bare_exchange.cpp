#include "apps/bench/baselines/bare_exchange.hpp"

#include <algorithm>
#include <cstddef>
#include <memory>

#include "apps/common/timeout.hpp"

namespace app {
namespace {

using hyfft::Index;

Index divide_up(Index count, Index divisor) { return (count + divisor - 1) / divisor; }

/// A round moves one piece of each flow. All ranks start the rounds in the same order, so none can deadlock.
class BareExchange {
 public:
  BareExchange(MPI_Comm ranks, const std::vector<Flow>& flows, int pieces, const Harness& harness, int parts)
      : ranks_(ranks), rounds_(pieces), memory_(parts), requests_(std::max(parts, 4)) {
    constexpr Index longest_message = Index{1} << 30;
    int size = 0;
    MPI_Comm_size(ranks, &size);
    MPI_Comm_rank(ranks, &rank_);
    for (const Flow& flow : flows) {
      rounds_ = std::max(rounds_, divide_up(flow.bytes, longest_message));
      if (flow.from == rank_ || flow.to == rank_) flows_.push_back(flow);
    }
    // Receives come first, and each rank starts with its neighbour, so that they do not all send to rank 0 at
    // once.
    std::ranges::sort(flows_, {}, [&](const Flow& flow) {
      return std::pair(flow.from == rank_, (flow.to - flow.from + size) % size);
    });
    for (const Flow& flow : flows_) round_bytes_ += room_for(flow);

    // MPI maps a GPU's memory in whole pages. The first GPU allocates last, so it stays the current device,
    // which MPI may need.
    constexpr Index page = Index{2} << 20;
    const Index bytes = divide_up(divide_up(rounds_, parts) * round_bytes_, page) * page;
    for (int part = parts - 1; part >= 0; --part) memory_[part] = harness.allocate(part, bytes);
  }

  void operator()() {
    for (Index round = 0; round < rounds_; ++round) {
      std::vector<MPI_Request>& requests = requests_[round % requests_.size()];
      finish(requests);
      start(round, requests);
    }
    std::ranges::for_each(requests_, finish);
  }

 private:
  [[nodiscard]] Index room_for(const Flow& flow) const {
    constexpr Index alignment = 256;
    return divide_up(flow.bytes, rounds_ * alignment) * alignment;
  }

  void start(Index round, std::vector<MPI_Request>& requests) const {
    const Index parts = std::ssize(memory_);
    std::byte* data = static_cast<std::byte*>(memory_[round % parts].get()) + round / parts * round_bytes_;
    for (const Flow& flow : flows_) {
      const Index room = room_for(flow);
      const auto bytes = static_cast<int>(std::min(room, flow.bytes - round * room));
      if (bytes > 0 && flow.to == rank_)
        MPI_Irecv(data, bytes, MPI_BYTE, flow.from, 0, ranks_, &requests.emplace_back());
      if (bytes > 0 && flow.from == rank_)
        MPI_Isend(data, bytes, MPI_BYTE, flow.to, 0, ranks_, &requests.emplace_back());
      data += room;
    }
  }

  // Waits by polling, as hyfft does.
  static void finish(std::vector<MPI_Request>& requests) {
    const auto count = static_cast<int>(requests.size());
    std::vector<int> indices(count);
    with_timeout([&] {
      for (int left = count, finished = 0; left > 0; left -= finished)
        MPI_Testsome(count, requests.data(), &finished, indices.data(), MPI_STATUSES_IGNORE);
    });
    requests.clear();
  }

  MPI_Comm ranks_;
  int rank_ = 0;
  Index rounds_;
  std::vector<Flow> flows_;  // this rank's
  Index round_bytes_ = 0;
  std::vector<std::shared_ptr<void>> memory_;       // by part
  std::vector<std::vector<MPI_Request>> requests_;  // of each round that is under way
};

}  // namespace

Work make_bare_exchange(MPI_Comm ranks, const std::vector<Flow>& flows, int pieces, const Harness& harness,
                        int parts) {
  return BareExchange(ranks, flows, pieces, harness, parts);
}

}  // namespace app
