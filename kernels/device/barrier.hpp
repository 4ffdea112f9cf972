// The barrier by which the ranks of an IPC group order their queues, with no help from their hosts. It raises
// flags in other ranks' memory, and then waits for flags in its own. This logic serves the GPU and the host.
//
// A flag holds the stamp of the last call that raised it, and is never lowered. A part counts its calls in
// its own memory, because a CUDA graph would freeze an argument.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/math/anywhere.hpp"

namespace hyfft::barrier {

using Word = std::uint64_t;

inline constexpr int most_schedules = 4;

/// Calls are numbered from 1.
HYFFT_ANYWHERE constexpr Word stamp_of(Word call, int schedule) { return call * most_schedules + schedule; }
HYFFT_ANYWHERE constexpr Word call_of(Word stamp) { return stamp / most_schedules; }
/// A flag may be a call ahead already, if its rank had nothing more to wait for.
HYFFT_ANYWHERE constexpr bool has_reached(Word flag, Word stamp) {
  return flag == stamp || call_of(flag) > call_of(stamp);
}

/// Why a rank raises no more flags. The first two are found by its host, and the others by a barrier.
enum class Stop : std::uint32_t { none, plan_destroyed, error, timeout, mismatched_call, peer_stopped };

/// A `Stop`, with the rank for which the barrier was waiting, as one word. It is 0 while there is none.
HYFFT_ANYWHERE constexpr Word status_of(Stop stop, int rank) {
  return static_cast<Word>(stop) << 32U | static_cast<Word>(rank);
}
constexpr Stop stop_in(Word status) { return static_cast<Stop>(status >> 32U); }
constexpr int rank_in(Word status) { return static_cast<int>(status & 0xffffffffU); }

/// Loads and stores that order memory for all processors of the node.
HYFFT_ANYWHERE inline Word load(const Word* word) {
#ifdef __CUDA_ARCH__
  Word value = 0;
  asm volatile("ld.acquire.sys.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
  return value;
#else
  return __atomic_load_n(word, __ATOMIC_ACQUIRE);
#endif
}

HYFFT_ANYWHERE inline void store(Word* word, Word value) {  // NOLINT(readability-non-const-parameter)
#ifdef __CUDA_ARCH__
  asm volatile("st.release.sys.u64 [%0], %1;" : : "l"(word), "l"(value) : "memory");
#else
  __atomic_store_n(word, value, __ATOMIC_RELEASE);
#endif
}

/// One launch of the barrier. In order: `begin`; `raise` for each flag; `is_raised` for each awaited flag
/// until that holds or `diagnose` gives a status; and `give_up` if any has.
struct Barrier {
  static constexpr int most_flags = 16;

  struct Awaited {
    const Word* flag = nullptr;
    const Word* status = nullptr;  ///< of the rank that raises it
    int rank = 0;
  };

  Word* stamp = nullptr;       ///< of the part's current call
  int begins_schedule = -1;    ///< unless negative, this launch is the first of a call of that schedule
  bool publishes_data = true;  ///< whether its flags say that a step's stores have arrived
  int raises = 0;
  int awaits = 0;
  Word* raised[most_flags]{};
  Awaited awaited[most_flags]{};

  Word* status = nullptr;  ///< of this rank, in host memory
  /// Not 0 once this rank has given up. It is `status`, or a copy that is quicker to read.
  Word* has_given_up = nullptr;
  Word timeout_ns = 0;  ///< 0 is for ever
  /// The part's communication buffers. A barrier that gives up fills them with NaN, since the kernels behind
  /// it will run anyway, and must not turn what an earlier call has left there into a plausible result.
  std::byte* buffers = nullptr;
  std::size_t buffer_bytes = 0;

  /// Returns the call's stamp, or 0 if this rank has given up, and so must neither raise nor wait.
  [[nodiscard]] HYFFT_ANYWHERE Word begin() const {
    const Word last = *stamp;  // loaded together with the next word
    if (*static_cast<const volatile Word*>(has_given_up) != 0) return 0;
    return begins_schedule < 0 ? last : *stamp = stamp_of(call_of(last) + 1, begins_schedule);
  }

  /// The flag that begins a call publishes no data, and so needs no fence, which takes a GPU about 2 us. What
  /// the call before stored on other parts was fenced by that step's own flag.
  HYFFT_ANYWHERE void raise(int i, Word call_stamp) const {
#ifdef __CUDA_ARCH__
    if (!publishes_data) {
      *static_cast<volatile Word*>(raised[i]) = call_stamp;
      return;
    }
#endif
    store(raised[i], call_stamp);
  }

  [[nodiscard]] HYFFT_ANYWHERE bool is_raised(int i, Word call_stamp) const {
    return has_reached(load(awaited[i].flag), call_stamp);
  }

  /// The status with which to give up waiting for a flag, or 0 to wait on. It reads host memory, which is
  /// slow for a GPU. A rank stops only after its last flag is up, so the flag is read after the status.
  [[nodiscard]] HYFFT_ANYWHERE Word diagnose(int i, Word call_stamp, Word waited_ns) const {
    const bool has_peer_stopped = load(awaited[i].status) != 0;
    const Word flag = load(awaited[i].flag);
    if (call_of(flag) == call_of(call_stamp) && flag != call_stamp)
      return status_of(Stop::mismatched_call, awaited[i].rank);
    if (call_of(flag) >= call_of(call_stamp)) return 0;
    if (has_peer_stopped) return status_of(Stop::peer_stopped, awaited[i].rank);
    if (timeout_ns != 0 && waited_ns >= timeout_ns) return status_of(Stop::timeout, awaited[i].rank);
    return load(status);
  }

  /// It must come before the buffers are filled, so that a rank that loads NaN from them knows why.
  HYFFT_ANYWHERE void give_up(Word why) const {
    if (load(status) == 0) store(status, why);
    if (has_given_up != status) store(has_given_up, why);
  }
};

}  // namespace hyfft::barrier
