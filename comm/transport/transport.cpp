#include "comm/transport/transport.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "comm/transport/all_to_all.hpp"
#include "comm/transport/datatype.hpp"
#include "comm/transport/nccl.hpp"

namespace hyfft {
namespace {

class PointToPointTransport final : public Transport {
 public:
  PointToPointTransport(const Communicator& communicator, const Parts& parts,
                        std::vector<MessageGroup> groups)
      : point_to_point_(communicator), parts_(parts), groups_(std::move(groups)), types_(groups_.size()) {
    const auto has_no_tag = [&](const MessageGroup& group) {
      return group[0].number > point_to_point_.max_number();
    };
    if (std::ranges::any_of(groups_, has_no_tag)) {
      fail("two ranks would exchange more messages than MPI has tags ({}); lower HYFFT_CHUNKS",
           point_to_point_.max_number());
    }
    point_to_point_.reserve(groups_.size());
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      if (groups_[i].size() > 1)
        types_[i].emplace(groups_[i], groups_[i][0].data, PointToPoint::default_piece_bytes);
    }
  }

  void start(int group) override {
    const Message& message = groups_[group][0];
    const Part::Scope scope(*parts_[message.part]);  // some MPIs take the current GPU for that of the memory
    const std::optional<Datatype>& type = types_[group];
    type ? point_to_point_.start(message, type->handle(), group) : point_to_point_.start(message, group);
  }
  std::span<const int> poll() override { return point_to_point_.poll(); }
  [[nodiscard]] std::optional<int> peek(int rank) const override { return point_to_point_.peek(rank); }
  void give_up(std::shared_ptr<void> memory) noexcept override { point_to_point_.give_up(std::move(memory)); }

 private:
  PointToPoint point_to_point_;
  const Parts& parts_;
  std::vector<MessageGroup> groups_;
  std::vector<std::optional<Datatype>> types_;  // of those with several messages
};

}  // namespace

void fail_for_mismatched_call(int rank) {
  fail(
      "rank {} is in another call, such as a transform in the other direction; every rank must make the same "
      "calls",
      rank);
}

Exchange choose_transport(Exchange wanted, const Communicator& communicator,
                          const std::vector<Device>& devices) {
  if (wanted == Exchange::automatic || communicator.size() == 1) return Exchange::p2p;
  if (wanted == Exchange::nccl) require_nccl(communicator, devices);
  return wanted;
}

std::unique_ptr<Transport> open_transport(Exchange transport_kind, const Communicator& communicator,
                                          const Parts& parts, std::vector<MessageGroup> groups) {
  if (transport_kind == Exchange::alltoall) return open_all_to_all(communicator, groups);
  if (transport_kind == Exchange::nccl) return open_nccl(communicator, parts, std::move(groups));
  return std::make_unique<PointToPointTransport>(communicator, parts, std::move(groups));
}

}  // namespace hyfft
