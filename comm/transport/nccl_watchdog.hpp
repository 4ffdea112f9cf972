// NCCL's kernels spin until the other ranks' kernels come, and meanwhile the caller may be waiting for its
// stream, outside hyfft. So a thread watches each plan, and aborts its NCCL communicators if they must wait
// no longer.
#pragma once

#include <array>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "comm/transport/nccl_library.hpp"
#include "kernels/device/barrier.hpp"

namespace hyfft {

/// What a part's GPU and the host tell each other, in pinned memory.
struct NcclStatus {
  /// An allreduce makes these the greatest kind of call on any rank, and minus the least.
  using Kinds = std::array<int, 2>;
  /// The kind of a call that a rank has refused.
  static constexpr int refused = barrier::most_schedules;

  NcclStatus();

  /// Under a timeout, a barrier with no flags counts a call in here before each of NCCL's kernels, and
  /// another after it.
  barrier::Word stamp = 0;
  barrier::Word has_given_up = 0;
  /// By this rank's kind of call. They are reduced in place, so a mismatch stays for the host to see.
  std::array<Kinds, refused + 1> kinds{};
};

class NcclWatchdog {
 public:
  struct Watched {
    Nccl::Handle handle;
    NcclStatus* status;
  };

  /// The fault for which the communicators are aborted.
  struct Finding {
    barrier::Stop stop = barrier::Stop::none;
    Nccl::Status nccl_status = 0;  ///< not 0 if it is an error of NCCL's own
  };

  /// Takes an entry for each part. A timeout of 0 is for ever.
  NcclWatchdog(std::vector<Watched> parts, double timeout);
  NcclWatchdog(const NcclWatchdog&) = delete;
  NcclWatchdog& operator=(const NcclWatchdog&) = delete;
  ~NcclWatchdog() { stop(true); }

  /// Looks for a fault now. The first one that is found stays.
  [[nodiscard]] Finding look() const;
  /// Has the communicators aborted, for an error of this rank. That ends their kernels a little later.
  void abort() const;
  /// The communicators may be used only with this lock, and only if `look` has found nothing since it was
  /// taken.
  [[nodiscard]] std::unique_lock<std::timed_mutex> lock() const;

  /// Ends the watch. Returns whether the communicators are aborted, or about to be.
  bool stop(bool waits_for_abort);

 private:
  struct State;

  std::shared_ptr<State> state_;  // shared with the thread
  std::thread thread_;
};

}  // namespace hyfft
