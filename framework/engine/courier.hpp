// The messages of a call. MPI knows nothing of streams, so one thread watches events and requests in turn.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "comm/messenger.hpp"
#include "framework/engine/program.hpp"
#include "framework/engine/tracer.hpp"

namespace hyfft::engine {

/// The failure of another rank, which has already told everyone.
class PeerError : public Error {
 public:
  using Error::Error;
};

class Courier {
 public:
  /// A `timeout` of 0 seconds is none.
  Courier(Communicator& communicator, const Parts& parts, double timeout);

  /// Throws if MPI cannot tell the program's messages apart.
  void prepare_for(const Program& program);

  /// No message starts before all of `gate` is reached. `tracer` may be null.
  void begin(Program& program, std::uint64_t call, std::span<const std::unique_ptr<Event>> gate,
             Tracer* tracer);

  [[nodiscard]] bool is_done() const { return waiting_.empty() && in_flight_ == 0; }

  /// Starts what can start and settles what has arrived, without waiting. Returns whether there was either.
  /// Throws if another rank has failed or the timeout is over.
  bool poll();

  /// As `Messenger::give_up`.
  bool give_up(const std::optional<std::string>& notice) noexcept { return messenger_.give_up(notice); }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool start_ready_messages();
  [[nodiscard]] bool is_finished(int index);
  void start(int index);
  void look_for_trouble();

  Messenger messenger_;
  const Parts& parts_;
  std::chrono::duration<double> timeout_;

  Program* program_ = nullptr;
  std::uint64_t call_ = 0;
  std::span<const std::unique_ptr<Event>> gate_;
  Tracer* tracer_ = nullptr;
  std::vector<int> waiting_;
  std::size_t in_flight_ = 0;
  Clock::time_point last_progress_;
  Clock::time_point last_look_;

  // Many messages wait for one event, and asking for it is slow. So it is asked at most once a round.
  struct Answer {
    std::uint64_t round = 0;
    std::uint64_t finished_in = 0;  // a call
  };
  std::vector<Answer> answers_;
  std::uint64_t round_ = 0;
};

}  // namespace hyfft::engine
