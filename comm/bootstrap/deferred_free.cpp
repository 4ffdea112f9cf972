#include "comm/bootstrap/deferred_free.hpp"

#include <algorithm>
#include <chrono>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

#include "comm/bootstrap/leak.hpp"
#include "comm/bootstrap/mpi_status.hpp"

namespace hyfft {
namespace {

constexpr const char* freeing = "freeing a communicator";

struct ClosingCommunicator {
  MPI_Comm communicator;
  int close_tag;
  int awaited_close_messages;
  MPI_Request request = MPI_REQUEST_NULL;
  std::vector<std::byte> bin{};
  bool is_new = true;

  bool release() {
    if (!drain()) return false;
    MPI_Comm_free(&communicator);
    return true;
  }

  /// Whether all has arrived. One rank's messages do so in the order they were sent.
  bool drain() {
    for (;;) {
      int is_done = 0;
      check_mpi(MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), freeing);
      if (is_done == 0) return false;
      if (awaited_close_messages == 0) return true;
      int found = 0;
      MPI_Status status;
      check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, communicator, &found, &status), freeing);
      if (found == 0) return false;
      int bytes = 0;
      check_mpi(MPI_Get_count(&status, MPI_BYTE, &bytes), freeing);
      bin.resize(bytes);
      check_mpi(
          MPI_Irecv(bin.data(), bytes, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, communicator, &request),
          freeing);
      if (status.MPI_TAG == close_tag) --awaited_close_messages;
    }
  }
};

struct PendingBuffer {
  std::vector<MPI_Request> requests;
  std::shared_ptr<void> memory;
  bool is_new = true;

  bool release() {
    int are_over = 0;
    check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &are_over, MPI_STATUSES_IGNORE),
              freeing);
    return are_over != 0;
  }
};

using Release = std::function<void()>;

std::mutex mutex;

// Never destroyed, since a static object's destructor may yet retire a communicator.
template <class T>
std::list<T>& all() {
  static auto& list = *new std::list<T>;
  return list;
}

// Returns whether any that is new is left.
template <class T>
bool release_a_few() {
  constexpr std::size_t most_looks = 4;  // those of a dead rank stay for ever, and must not slow planning
  std::list<T>& list = all<T>();
  for (std::size_t looks = std::min(list.size(), most_looks); looks > 0; --looks) {
    list.splice(list.end(), list, list.begin());
    try {
      if (list.back().release()) list.pop_back();
    } catch (const std::exception&) {  // a later look may do better
      list.back().is_new = false;
    }
  }
  return std::ranges::any_of(list, &T::is_new);
}

void run_postponed() {
  std::list<Release> releases;
  {
    const std::scoped_lock lock(mutex);
    releases.swap(all<Release>());
  }
  for (const auto& release : releases) release();
}

}  // namespace

void release_with_mpi(const std::function<void()>& release) noexcept try {
  if (is_mpi_inherited() || is_mpi_finalized()) return;
  if (may_thread_call_mpi()) {
    release();
  } else {
    const std::scoped_lock lock(mutex);
    all<Release>().push_back(release);
  }
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): to keep it for ever is safe
}

void close_communicator(MPI_Comm communicator, int close_tag) noexcept try {
  int rank = 0;
  int size = 0;
  check_mpi(MPI_Comm_rank(communicator, &rank), freeing);
  check_mpi(MPI_Comm_size(communicator, &size), freeing);
  for (int step = 1; step < size; ++step) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Isend(nullptr, 0, MPI_BYTE, (rank + step) % size, close_tag, communicator, &request),
              freeing);
    MPI_Request_free(&request);
  }
  const std::scoped_lock lock(mutex);
  all<ClosingCommunicator>().push_front({communicator, close_tag, size - 1});
  // Peers drain them only from about now on.
  for (PendingBuffer& pending_buffer : all<PendingBuffer>()) pending_buffer.is_new = true;
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): to keep it for ever is safe
}

void keep_until_over(std::vector<MPI_Request> requests, std::shared_ptr<void> memory) noexcept try {
  const std::scoped_lock lock(mutex);
  all<PendingBuffer>().push_front({std::move(requests), memory});
} catch (const std::exception&) {
  leak(memory);
}

void poll_deferred_frees() noexcept try {
  run_postponed();
  const std::scoped_lock lock(mutex);
  release_a_few<ClosingCommunicator>();
  release_a_few<PendingBuffer>();
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next look may do better
}

void await_deferred_frees() {
  constexpr std::chrono::milliseconds patience{100};
  const std::scoped_lock lock(mutex);
  for (const auto deadline = std::chrono::steady_clock::now() + patience;
       std::chrono::steady_clock::now() < deadline; std::this_thread::yield()) {
    const bool is_draining = release_a_few<ClosingCommunicator>();
    if (!release_a_few<PendingBuffer>() && !is_draining) return;
  }
  for (ClosingCommunicator& closing : all<ClosingCommunicator>()) closing.is_new = false;
  for (PendingBuffer& pending_buffer : all<PendingBuffer>()) pending_buffer.is_new = false;
}

}  // namespace hyfft
