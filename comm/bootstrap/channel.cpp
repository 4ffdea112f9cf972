#include "comm/bootstrap/channel.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <iterator>
#include <thread>
#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "comm/bootstrap/deferred_free.hpp"
#include "comm/bootstrap/process_end.hpp"

namespace hyfft {
namespace {

constexpr const char* waiting = "waiting for other ranks";

class Timer {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

std::string name_ranks(const std::set<int>& ranks) {
  constexpr std::ptrdiff_t most = 8;
  if (ranks.empty()) return "the other ranks";
  const auto end = std::next(ranks.begin(), std::min(most, std::ssize(ranks)));
  return fmt::format("rank {}{}", fmt::join(ranks.begin(), end, ", "), end == ranks.end() ? "" : " and more");
}

constexpr const char* freeing = "freeing a communicator";

/// A communicator on which messages may still be in flight. If it were freed now, MPI could deliver them to
/// the next communicator that gets its context id.
struct ClosingCommunicator {
  MPI_Comm communicator;
  int awaited_close_messages;
  MPI_Request request = MPI_REQUEST_NULL;
  std::vector<std::byte> discarded{};

  /// Discards what has arrived, and frees the communicator if that was all. A rank's messages arrive in
  /// order, so nothing follows its close message.
  bool operator()() {
    for (;;) {
      int is_done = 0;
      check_mpi(MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), freeing);
      if (is_done == 0) return false;
      if (awaited_close_messages == 0) break;
      int found = 0;
      MPI_Status status;
      check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, communicator, &found, &status), freeing);
      if (found == 0) return false;
      int bytes = 0;
      check_mpi(MPI_Get_count(&status, MPI_BYTE, &bytes), freeing);
      discarded.resize(bytes);
      check_mpi(MPI_Irecv(discarded.data(), bytes, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, communicator,
                          &request),
                freeing);
      if (status.MPI_TAG == Channel::close_tag) --awaited_close_messages;
    }
    MPI_Comm_free(&communicator);
    return true;
  }
};

/// Sends every other rank a close message, and defers freeing the communicator until all have done the same.
void close_communicator(MPI_Comm communicator, int rank, int size) noexcept try {
  for (int step = 1; step < size; ++step) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(
        MPI_Isend(nullptr, 0, MPI_BYTE, (rank + step) % size, Channel::close_tag, communicator, &request),
        freeing);
    MPI_Request_free(&request);
  }
  defer_free(FreeAfter::close_messages, ClosingCommunicator{communicator, size - 1});
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is safe never to free it
}

}  // namespace

std::string describe_timeout(double seconds, const std::set<int>& late) {
  return fmt::format("waited {} s for {}; check that every rank makes the same calls, or raise HYFFT_TIMEOUT",
                     seconds, name_ranks(late));
}

Channel::Channel(MPI_Comm original, double timeout) : Channel() {
  require_usable_mpi();
  if (original == MPI_COMM_NULL)
    fail("the communicator is MPI_COMM_NULL; only a group's members make its Context");
  int is_intercommunicator = 0;
  check_mpi(MPI_Comm_test_inter(original, &is_intercommunicator), "looking at the communicator");
  if (is_intercommunicator != 0) {
    fail(
        "the communicator is an intercommunicator; pass that of one group, or join the two with "
        "MPI_Intercomm_merge");
  }
  check_mpi(MPI_Comm_rank(original, &state_.rank), "looking at the communicator");
  check_mpi(MPI_Comm_size(original, &state_.size), "looking at the communicator");
  state_.timeout = timeout;
  if (size() > 1) become_duplicate(original, *this);
}

Channel::Channel(Channel&& other) noexcept : state_(std::exchange(other.state_, {})) {}

Channel& Channel::operator=(Channel&& other) noexcept {
  std::swap(state_, other.state_);
  return *this;
}

Channel::~Channel() {
  if (state_.communicator == MPI_COMM_NULL || state_.is_leaked) return;
  release_with_mpi([communicator = state_.communicator, me = rank(), ranks = size(),
                    has_failed = state_.is_abandoned || state_.abort_message]() mutable {
    int has_unexpected_messages = has_failed ? 1 : 0;
    if (!has_failed)
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, communicator, &has_unexpected_messages, MPI_STATUS_IGNORE);
    if (has_unexpected_messages == 0) {
      MPI_Comm_free(&communicator);
    } else {
      close_communicator(communicator, me, ranks);
    }
  });
}

Channel Channel::make_duplicate() const {
  Channel copy;
  copy.state_.rank = rank();
  copy.state_.size = size();
  if (size() > 1) copy.become_duplicate(handle(), *this);
  end_collective();
  return copy;
}

void Channel::become_duplicate(MPI_Comm original, const Channel& watcher) {
  poll_deferred_frees();
  thread_local std::int64_t serial;  // these two are not on the stack, because their requests may never end
  thread_local MPI_Comm made;
  serial = std::chrono::system_clock::now().time_since_epoch().count();
  try {
    MPI_Request request = MPI_REQUEST_NULL;
    // If only some ranks start MPI_Comm_idup, Open MPI can make no further communicator, not even for the
    // caller. So two allreduces come first: one shows that all ranks have arrived, and the other that none
    // has timed out meanwhile.
    for (int round = 0; round < 2; ++round) {
      check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &serial, 1, MPI_INT64_T, MPI_MAX, original, &request),
                "duplicating a communicator");
      watcher.wait({&request, 1});
    }
    state_.serial = serial;
    check_mpi(MPI_Comm_idup(original, &made, &request), "duplicating a communicator");
    watcher.wait({&request, 1});
    state_.communicator = made;
    check_mpi(MPI_Comm_set_errhandler(made, MPI_ERRORS_RETURN), "duplicating a communicator");
  } catch (...) {
    const Cause cause = watcher.abandon();
    watcher.leak_communicator();
    throw PeerError(cause.text());
  }
}

MPI_Comm Channel::handle() const {
  require_usable_mpi();
  if (is_abandoned()) {
    fail(
        "an earlier call has failed, so the ranks can no longer work together; make a new plan or, if making "
        "one failed, a new context");
  }
  return state_.communicator;
}

Cause Channel::abandon() const noexcept {
  const Cause cause = Cause::current().blaming(rank());
  if (std::exchange(state_.is_abandoned, true) || state_.communicator == MPI_COMM_NULL) return cause;
  thread_local AbortMessage abort_message;  // not on the stack, because its sends are never waited for
  abort_message = {state_.serial, state_.collectives, cause};
  for (int step = 1; step < size(); ++step)
    post((rank() + step) % size(), abort_tag, std::as_bytes(std::span(&abort_message, 1)));
  return cause;
}

void Channel::check_for_abort() const {
  if (state_.communicator == MPI_COMM_NULL) return;
  if (is_process_ending) fail("the process ended while one of its threads waited for another rank");
  while (const std::optional sender = take(ping_tag)) post(*sender, pong_tag);
  for (AbortMessage abort_message{}; take(abort_tag, std::as_writable_bytes(std::span(&abort_message, 1)));) {
    if (abort_message.serial != state_.serial) continue;
    if (!state_.abort_message || abort_message.collectives < state_.abort_message->collectives)
      state_.abort_message = abort_message;
  }
  if (!state_.abort_message || state_.abort_message->collectives > state_.collectives) return;
  state_.is_abandoned = true;
  throw PeerError(state_.abort_message->cause.text());
}

void Channel::fail_for_timeout(const std::set<int>& awaited) const {
  const std::set<int> silent = find_silent();
  std::set<int> late;
  std::ranges::set_intersection(awaited, silent, std::inserter(late, late.end()));
  if (late.empty()) late = silent.empty() ? awaited : silent;
  fail("{}", describe_timeout(timeout(), late));
}

// The rank that this one waits for is usually just waiting for another. Ranks that wait answer a ping, so
// those that stay silent are the ones at fault.
std::set<int> Channel::find_silent() const {
  std::set<int> silent;
  if (state_.communicator == MPI_COMM_NULL) return silent;
  for (int step = 1; step < size(); ++step) post(*silent.insert((rank() + step) % size()).first, ping_tag);
  const double patience = std::min(timeout(), 1.0);
  for (const Timer timer; !silent.empty() && timer.seconds() < patience; std::this_thread::yield()) {
    check_for_abort();
    while (const std::optional responder = take(pong_tag)) silent.erase(*responder);
  }
  return silent;
}

void Channel::shift(std::span<const std::byte> out, int to, std::span<std::byte> in, int from,
                    Tag tag) const {
  std::array requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  auto& [receive, send] = requests;
  try {
    check_mpi(
        MPI_Irecv(in.data(), static_cast<int>(in.size()), MPI_BYTE, from, tag, state_.communicator, &receive),
        "receiving");
    check_mpi(
        MPI_Isend(out.data(), static_cast<int>(out.size()), MPI_BYTE, to, tag, state_.communicator, &send),
        "sending");
    wait(requests);
  } catch (...) {
    if (receive != MPI_REQUEST_NULL) MPI_Cancel(&receive);
    for (MPI_Request& request : requests) {
      if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
    }
    throw PeerError(abandon().text());
  }
}

void Channel::wait(std::span<MPI_Request> requests) const {
  wait_until([&] {
    int are_done = 0;
    check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &are_done, MPI_STATUSES_IGNORE),
              waiting);
    return are_done != 0;
  });
}

void Channel::wait_until(const std::function<bool()>& is_over) const {
  constexpr double interval = 1e-3;
  const Timer timer;
  for (double last_look = 0; !is_over(); std::this_thread::yield()) {
    if (timer.seconds() < last_look + interval) continue;
    last_look = timer.seconds();
    check_for_abort();
    if (timeout() > 0 && last_look >= timeout()) fail_for_timeout();
  }
}

// Sends without waiting. If MPI cannot send, only its timeout will end the other rank's wait.
void Channel::post(int to, Tag tag, std::span<const std::byte> bytes) const noexcept {
  MPI_Request request = MPI_REQUEST_NULL;
  const auto count = static_cast<int>(bytes.size());
  if (MPI_Isend(bytes.data(), count, MPI_BYTE, to, tag, state_.communicator, &request) == MPI_SUCCESS)
    MPI_Request_free(&request);
}

std::optional<int> Channel::take(Tag tag, std::span<std::byte> bytes) const {
  int found = 0;
  MPI_Status status;
  check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, tag, state_.communicator, &found, &status), waiting);
  if (found == 0) return std::nullopt;
  check_mpi(MPI_Recv(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, status.MPI_SOURCE, tag,
                     state_.communicator, MPI_STATUS_IGNORE),
            waiting);
  return status.MPI_SOURCE;
}

}  // namespace hyfft
