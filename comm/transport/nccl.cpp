#include "comm/transport/nccl.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <map>
#include <new>
#include <numeric>
#include <sstream>
#include <utility>

#include "base/fail.hpp"
#include "base/poll.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft {
namespace {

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

NcclTransport::NcclTransport(const Communicator& communicator, const Parts& parts,
                             std::vector<MessageGroup> rounds, double timeout)
    : communicator_(communicator),
      parts_(parts),
      rounds_(std::move(rounds)),
      timeout_(timeout),
      endpoints_(parts.size()) {}

// NCCL closes a communicator only once the graphs that have captured it are gone, so it is left open if one
// still lives. ncclCommAbort would be quicker than ncclCommDestroy, but could drop data that NCCL's threads
// have yet to send.
NcclTransport::~NcclTransport() {
  const bool can_close = !is_in_a_graph();
  if (watchdog_ && has_refused_) watchdog_->abort();
  if ((watchdog_ && watchdog_->stop(can_close)) || !can_close) return;
  for (const auto& part : parts_) {
    try {
      const Part::Scope scope(*part);
      if (Nccl::Handle handle = endpoints_[part->number()].handle)
        (watchdog_ ? nccl_.destroy : nccl_.abort)(handle);
    } catch (...) {  // NOLINT(bugprone-empty-catch): its context is gone
    }
  }
}

// CUDA reports the end of a graph a little after it is destroyed.
bool NcclTransport::is_in_a_graph() {
  const auto are_all_gone = [&] { return std::ranges::all_of(graphs_, &std::weak_ptr<void>::expired); };
  poll_for(std::chrono::milliseconds(100), are_all_gone);
  return !are_all_gone();
}

// No rank enters one of NCCL's collective calls unless all can. NCCL connects two GPUs at their first
// message, which allocates and blocks. A plan's calls may do neither, so everything runs once here.
void NcclTransport::connect(Queues queues, std::span<const std::span<std::byte>> buffers) {
  std::vector<std::unique_ptr<Event>> ends;
  for (const auto& part : parts_) {
    const Part::Scope scope(*part);
    prepare(*part, buffers[part->number()]);
    ends.push_back(part->make_event(false));
  }
  init_communicators();

  const auto has_ended = [&](const auto& part) {
    Nccl::Status status = 0;
    nccl_.check(nccl_.get_async_error(endpoints_[part->number()].handle, &status), "connecting");
    nccl_.check(status, "connecting");
    return ends[part->number()]->is_reached();
  };
  communicator_.agree_on_errors();
  for (int round = -1; round < std::ssize(rounds_); ++round) {
    bool is_enqueued = false;
    communicator_.await([&] {  // it enqueues too, so that the other ranks learn if that fails
      if (std::exchange(is_enqueued, true)) return std::ranges::all_of(parts_, has_ended);
      round < 0 ? begin(0, queues) : enqueue(round, queues);
      for (Queue* queue : queues) {
        const Part::Scope scope(queue->owner());
        queue->record(*ends[queue->owner().number()]);
      }
      return false;
    });
  }
  communicator_.agree_on_errors();

  std::vector<NcclWatchdog::Watched> watched;
  watched.reserve(endpoints_.size());
  for (const PartEndpoint& endpoint : endpoints_) watched.push_back({endpoint.handle, endpoint.status});
  if (!watched.empty()) watchdog_.emplace(std::move(watched), timeout_);
}

void NcclTransport::prepare(const Part& part, std::span<std::byte> buffers) {
  PartEndpoint& endpoint = endpoints_[part.number()];
  endpoint.pinned = part.allocate(sizeof(NcclStatus), Memory::pinned);
  endpoint.status = new (endpoint.pinned->address().pointer) NcclStatus;
  endpoint.barrier = part.make_barrier({.stamp = &endpoint.status->stamp,
                                        .begins_schedule = 0,
                                        .status = &endpoint.status->has_given_up,
                                        .has_given_up = &endpoint.status->has_given_up,
                                        .buffers = buffers.data(),
                                        .buffer_bytes = buffers.size()});
}

void NcclTransport::init_communicators() {
  Nccl::Id id{};
  if (communicator_.rank() == 0) nccl_.check(nccl_.get_unique_id(&id), "starting");
  id = communicator_.gather_values(id).front();
  const std::vector<int> counts = communicator_.gather_values(static_cast<int>(parts_.size()));
  const int all = std::reduce(counts.begin(), counts.end());
  const int first = std::reduce(counts.begin(), counts.begin() + communicator_.rank());
  communicator_.agree_on_errors();
  if (parts_.empty()) return;
  const Part::Scope outer(*parts_.front());  // or ending the group could make a context on GPU 0
  nccl_.in_group("starting", [&] {
    for (const auto& part : parts_) {
      const Part::Scope scope(*part);
      const int number = part->number();
      nccl_.check(nccl_.init_rank(&endpoints_[number].handle, all, id, first + number), "starting");
    }
  });
}

template <class Post>
void NcclTransport::enqueue_group(Queues queues, const char* doing, const Post& post) {
  if (timeout_ > 0) launch_barriers(queues);
  {
    auto lock = watchdog_ ? watchdog_->lock() : std::unique_lock<std::timed_mutex>();
    if (watchdog_ && watchdog_->look().stop != barrier::Stop::none) {
      lock.unlock();
      require_no_failure();
    }
    const Part::Scope outer(*parts_.front());
    nccl_.in_group(doing, post);
  }
  launch_barriers(queues);
}

void NcclTransport::launch_barriers(Queues queues) {
  for (Queue* queue : queues) {
    const Part::Scope scope(queue->owner());
    queue->launch(*endpoints_[queue->owner().number()].barrier, {});
  }
}

void NcclTransport::begin(int kind, Queues queues) {
  if (parts_.empty()) return;
  {
    const Part::Scope scope(*parts_.front());
    std::erase_if(graphs_, std::mem_fn(&std::weak_ptr<void>::expired));
    if (queues.front()->is_capturing()) graphs_.push_back(find_graph_lifetime(queues.front()->stream()));
  }
  constexpr const char* doing = "beginning a call";
  enqueue_group(queues, doing, [&] {
    for (const Queue* queue : queues) {
      const Part::Scope scope(queue->owner());
      const PartEndpoint& endpoint = endpoints_[queue->owner().number()];
      NcclStatus::Kinds& kinds = endpoint.status->kinds[kind];
      nccl_.check(nccl_.all_reduce(kinds.data(), kinds.data(), kinds.size(), Nccl::int_type, Nccl::maximum,
                                   endpoint.handle, queue->stream()),
                  doing);
    }
  });
}

// Between two parts, NCCL matches messages in order.
void NcclTransport::enqueue(int round, Queues queues) {
  if (rounds_[round].empty()) return;
  constexpr const char* doing = "starting a round";
  enqueue_group(queues, doing, [&] {
    for (const Message& message : rounds_[round]) {
      const Part::Scope scope(*parts_[message.part]);
      const auto post = [&](auto* function) {
        return function(message.data, static_cast<std::size_t>(message.bytes), Nccl::byte_type,
                        message.peer_part, endpoints_[message.part].handle, queues[message.part]->stream());
      };
      nccl_.check(message.way == Message::Way::out ? post(nccl_.send) : post(nccl_.receive), doing);
    }
  });
}

// If another rank is at fault, its abort message says why.
void NcclTransport::require_no_failure() const {
  const NcclWatchdog::Finding finding = watchdog_ ? watchdog_->look() : NcclWatchdog::Finding();
  if (finding.stop == barrier::Stop::none) return;
  if (finding.stop == barrier::Stop::timeout) communicator_.fail_for_timeout();
  if (finding.stop == barrier::Stop::mismatched_call) fail_for_mismatched_call(std::nullopt);
  poll_for(std::chrono::seconds(1), [&] {
    communicator_.check_for_abort();
    return false;
  });
  nccl_.check(finding.nccl_status, "moving a round");
  fail("another rank has refused this call; see its error");
}

void NcclTransport::refuse(Queues queues) noexcept try {
  if (!watchdog_ || watchdog_->look().stop != barrier::Stop::none) return;
  begin(NcclStatus::refused, queues);
  has_refused_ = true;
} catch (...) {  // NOLINT(bugprone-empty-catch): `give_up` will abort instead
}

void NcclTransport::give_up() noexcept {
  if (watchdog_ && !has_refused_) watchdog_->abort();
}

}  // namespace hyfft
