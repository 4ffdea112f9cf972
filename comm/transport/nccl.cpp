#include "comm/transport/nccl.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>
#include <sstream>
#include <utility>

#include "base/shared_library.hpp"
#include "comm/transport/collective_transport.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft {
namespace {

/// The entry points that hyfft needs have been the same since NCCL 2.13. Declaring them here lets every build
/// use whichever NCCL it finds when it runs.
class Nccl {
 public:
  using Status = int;  // 0 is success
  using Handle = struct Opaque*;
  struct Id {
    std::array<char, 128> bytes;
  };
  static constexpr int byte_type = 0;

  static const Nccl& get() {
    static const Nccl nccl;
    return nccl;
  }

  void check(Status status, const char* doing) const {
    if (status == 0) return;
    fail(
        "NCCL failed while {}: {} ({}); NCCL_DEBUG=WARN may say more, and HYFFT_EXCHANGE=auto does without "
        "it",
        doing, error_string(status), last_error(nullptr));
  }

  /// Runs `work` between ncclGroupStart and ncclGroupEnd, so that its operations start together.
  template <class Work>
  void in_group(const char* doing, Work work) const {
    check(group_start(), doing);
    try {
      work();
    } catch (...) {  // or the caller's own use of NCCL would join the group
      group_end();
      throw;
    }
    check(group_end(), doing);
  }

  Status (*get_unique_id)(Id*) = nullptr;
  Status (*init_rank)(Handle*, int ranks, Id, int rank) = nullptr;
  Status (*destroy)(Handle) = nullptr;
  Status (*abort)(Handle) = nullptr;
  Status (*get_async_error)(Handle, Status*) = nullptr;
  Status (*send)(const void*, std::size_t count, int type, int peer, Handle, Stream) = nullptr;
  Status (*receive)(void*, std::size_t count, int type, int peer, Handle, Stream) = nullptr;
  Status (*group_start)() = nullptr;
  Status (*group_end)() = nullptr;
  const char* (*error_string)(Status) = nullptr;
  const char* (*last_error)(Handle) = nullptr;

 private:
  Nccl() {
    const cuda::SharedLibrary library("libnccl.so.2");
    const auto find = [&]<class Function>(Function*& entry, const char* name) {
      entry = library.find<Function>(name);
    };
    find(get_unique_id, "ncclGetUniqueId");
    find(init_rank, "ncclCommInitRank");
    find(destroy, "ncclCommDestroy");
    find(abort, "ncclCommAbort");
    find(get_async_error, "ncclCommGetAsyncError");
    find(send, "ncclSend");
    find(receive, "ncclRecv");
    find(group_start, "ncclGroupStart");
    find(group_end, "ncclGroupEnd");
    find(error_string, "ncclGetErrorString");
    find(last_error, "ncclGetLastError");
  }
};

class NcclTransport final : public CollectiveTransport {
 public:
  NcclTransport(const Communicator& communicator, const Parts& parts, std::vector<MessageGroup> rounds)
      : CollectiveTransport(communicator, rounds.size()),
        parts_(parts),
        rounds_(std::move(rounds)),
        part_endpoints_(parts.size()) {}

  // ncclCommAbort would be quicker than ncclCommDestroy, but could drop data that NCCL's threads have yet to
  // send.
  ~NcclTransport() override { close(is_connected_ ? nccl_.destroy : nccl_.abort); }

  /// Collective. No rank enters one of NCCL's collective calls unless all can.
  void connect(const Communicator& communicator) {
    Nccl::Id id{};
    for (const auto& part : parts_) make_queue_and_events(*part);
    if (communicator.rank() == 0) nccl_.check(nccl_.get_unique_id(&id), "starting");
    id = communicator.gather_values(id).front();
    const std::vector<int> counts = communicator.gather_values(static_cast<int>(parts_.size()));
    const int all = std::reduce(counts.begin(), counts.end());
    const int first = std::reduce(counts.begin(), counts.begin() + communicator.rank());
    communicator.agree_on_errors();
    init_communicators(id, all, first);
    // NCCL connects two GPUs at their first message, which allocates and blocks. A plan's calls may do
    // neither, so every round runs once here.
    communicator.agree_on_errors();
    for (int round = 0; round < std::ssize(rounds_); ++round) {
      bool is_launched = false;
      communicator.await([&] {
        if (!std::exchange(is_launched, true)) launch(round);  // in `await`, so the others learn if it fails
        return has_arrived(round);
      });
    }
    communicator.agree_on_errors();
    is_connected_ = true;
  }

 private:
  struct PartEndpoint {
    Nccl::Handle handle = nullptr;
    std::unique_ptr<Queue> queue;
    std::vector<std::unique_ptr<Event>> ends;  // of each round; null if the part has nothing in it
  };

  void make_queue_and_events(const Part& part) {
    const Part::Scope scope(part);
    PartEndpoint& part_endpoint = part_endpoints_[part.number()];
    part_endpoint.queue = part.make_queue();
    for (const MessageGroup& round : rounds_) {
      const bool takes_part = std::ranges::count(round, part.number(), &Message::part) > 0;
      part_endpoint.ends.push_back(takes_part ? part.make_event(false) : nullptr);
    }
  }

  void init_communicators(const Nccl::Id& id, int all, int first) {
    if (parts_.empty()) return;
    const Part::Scope outer(*parts_.front());  // or ending the group could make a context on GPU 0
    nccl_.in_group("starting", [&] {
      for (const auto& part : parts_) {
        const Part::Scope scope(*part);
        const int number = part->number();
        nccl_.check(nccl_.init_rank(&part_endpoints_[number].handle, all, id, first + number), "starting");
      }
    });
  }

  // Between two parts, NCCL matches messages in order.
  void launch(int round) override {
    if (rounds_[round].empty()) return;
    const Part::Scope outer(*parts_.front());
    nccl_.in_group("starting a round", [&] {
      for (const Message& message : rounds_[round]) enqueue(message);
    });
    for (const auto& part : parts_) {
      PartEndpoint& part_endpoint = part_endpoints_[part->number()];
      const Part::Scope scope(*part);
      if (part_endpoint.ends[round]) part_endpoint.queue->record(*part_endpoint.ends[round]);
    }
  }

  void enqueue(const Message& message) const {
    const Part::Scope scope(*parts_[message.part]);
    const PartEndpoint& part_endpoint = part_endpoints_[message.part];
    const auto post = [&](auto* function) {
      return function(message.data, static_cast<std::size_t>(message.bytes), Nccl::byte_type,
                      message.peer_part, part_endpoint.handle, part_endpoint.queue->stream());
    };
    nccl_.check(message.way == Message::Way::out ? post(nccl_.send) : post(nccl_.receive),
                "starting a round");
  }

  [[nodiscard]] bool has_arrived(int round) override {
    return std::ranges::all_of(part_endpoints_, [&](const PartEndpoint& part_endpoint) {
      const bool is_over = !part_endpoint.ends[round] || part_endpoint.ends[round]->is_reached();
      Nccl::Status status = 0;
      nccl_.check(nccl_.get_async_error(part_endpoint.handle, &status), "moving a round");
      nccl_.check(status, "moving a round");
      return is_over;
    });
  }

  // ncclCommAbort ends the kernels that wait for other ranks, and returns once they are gone.
  bool drop() noexcept override { return !close(nccl_.abort); }

  bool close(Nccl::Status (*how)(Nccl::Handle)) noexcept {
    bool is_clean = true;
    for (const auto& part : parts_) {
      Nccl::Handle handle = std::exchange(part_endpoints_[part->number()].handle, nullptr);
      try {
        const Part::Scope scope(*part);
        if (handle != nullptr && how(handle) != 0) is_clean = false;
      } catch (...) {  // its context is gone
        is_clean = false;
      }
    }
    return is_clean;
  }

  const Nccl& nccl_ = Nccl::get();
  const Parts& parts_;
  std::vector<MessageGroup> rounds_;
  std::vector<PartEndpoint> part_endpoints_;  // by part
  bool is_connected_ = false;
};

/// A line for each part that tells its GPU from all others, as NCCL does.
std::string identify_gpus(const std::vector<Device>& devices) {
  const char* host = std::getenv("NCCL_HOSTID");
  std::string lines;
  for (const Device device : devices) {
    if (device.kind == Device::Kind::host)
      fail("HYFFT_EXCHANGE is nccl, but NCCL cannot serve parts on the host; use auto, p2p or alltoall");
    lines += fmt::format("{} {}\n", find_gpus().visible[device.ordinal].uuid, host == nullptr ? "" : host);
  }
  return lines;
}

}  // namespace

// NCCL would refuse a shared GPU itself, but only on the ranks that share it. The others would wait for ever.
void require_nccl(const Communicator& communicator, const std::vector<Device>& devices) {
  const std::string mine = identify_gpus(devices);
  if (const std::optional failure = failure_of(Nccl::get))
    fail("HYFFT_EXCHANGE is nccl, but {}, or use auto, p2p or alltoall", *failure);
  const std::vector<std::string> all = communicator.gather(mine);
  std::map<std::string, int> users;
  for (int rank = 0; rank < communicator.size(); ++rank) {
    std::istringstream lines(all[rank]);
    for (std::string gpu; std::getline(lines, gpu);) {
      const auto [user, is_first] = users.try_emplace(gpu, rank);
      if (is_first) continue;
      fail(
          "HYFFT_EXCHANGE is nccl, but a part of rank {} shares its GPU with another of rank {}, which NCCL "
          "does not allow; give each part a GPU of its own, or use auto, p2p or alltoall",
          rank, user->second);
    }
  }
}

std::unique_ptr<Transport> open_nccl(const Communicator& communicator, const Parts& parts,
                                     std::vector<MessageGroup> rounds) {
  auto transport = std::make_unique<NcclTransport>(communicator, parts, std::move(rounds));
  transport->connect(communicator);
  return transport;
}

}  // namespace hyfft
