#include "comm/transport/transport.hpp"

#include <utility>

#include "base/fail.hpp"
#include "comm/transport/all_to_all.hpp"
#include "comm/transport/nccl.hpp"
#include "comm/transport/point_to_point.hpp"

namespace hyfft {

std::string describe_mismatched_call(std::optional<int> rank) {
  return fmt::format(
      "{} is in another call, such as a transform in the other direction; every rank must make the same "
      "calls",
      rank ? fmt::format("rank {}", *rank) : "some rank");
}

void fail_for_mismatched_call(std::optional<int> rank) { fail("{}", describe_mismatched_call(rank)); }

Exchange choose_transport(Exchange wanted, const Communicator& communicator,
                          const std::vector<Device>& devices) {
  if (wanted == Exchange::automatic || communicator.size() == 1) return Exchange::p2p;
  if (wanted == Exchange::nccl) require_nccl(communicator, devices);
  return wanted;
}

std::unique_ptr<Transport> open_transport(Exchange transport_kind, const Communicator& communicator,
                                          const Parts& parts, std::vector<MessageGroup> groups) {
  if (transport_kind == Exchange::alltoall) return open_all_to_all(communicator, groups);
  return open_point_to_point(communicator, parts, std::move(groups));
}

}  // namespace hyfft
