#include "comm/bootstrap/communicator.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <memory>

#include "base/fail.hpp"
#include "comm/bootstrap/leak.hpp"

namespace hyfft {
namespace {

/// Every rank is throwing it, so it needs no further error agreement.
class AgreedError : public PeerError {
 public:
  using PeerError::PeerError;
};

thread_local const Channel* outermost = nullptr;

/// Marks a thread's outermost `agree`. It refuses a second thread on the same channel, whose messages would
/// be confused with the first one's.
class AgreementGuard {
 public:
  AgreementGuard(const Channel& channel, bool& is_taken) : is_taken_(is_taken) {
    if (is_taken_.exchange(true)) {
      fail(
          "two threads are making collective calls on one context, or on one plan and its fields; let them "
          "take turns, in the same order on every rank");
    }
    outermost = &channel;
  }
  AgreementGuard(const AgreementGuard&) = delete;
  AgreementGuard& operator=(const AgreementGuard&) = delete;
  ~AgreementGuard() {
    outermost = nullptr;
    is_taken_ = false;
  }

 private:
  std::atomic_ref<bool> is_taken_;
};

/// The combined status of a set of ranks. Adding a rank twice changes nothing.
struct RankStatus {
  static constexpr int nobody = std::numeric_limits<int>::max();

  int culprit = nobody;
  bool is_unanimous = true;
  Cause cause{};

  /// What is sent: the cause is left out if no rank has failed.
  [[nodiscard]] std::span<const std::byte> bytes() const {
    return std::as_bytes(std::span(this, 1))
        .first(culprit == nobody ? offsetof(RankStatus, cause) : sizeof *this);
  }

  void add(const RankStatus& other) {
    const bool are_alike = is_unanimous && other.is_unanimous && cause == other.cause;
    if (other.culprit < culprit) *this = other;
    is_unanimous = are_alike;
  }
};

// A dissemination allreduce: each step doubles the number of ranks whose status this one knows.
void run_error_agreement(const Channel& channel, const RankStatus& mine) {
  thread_local RankStatus known;  // not on the stack, because MPI may use these two after a shift has failed
  thread_local RankStatus heard;
  const int size = channel.size();
  known = mine;
  for (int step = 1; step < size; step *= 2) {
    heard = {};
    channel.shift(known.bytes(), (channel.rank() + step) % size, std::as_writable_bytes(std::span(&heard, 1)),
                  (channel.rank() + size - step) % size, Channel::agreement_tag);
    known.add(heard);
  }
  channel.end_collective();
  if (known.culprit == RankStatus::nobody) return;
  throw AgreedError((known.is_unanimous ? known.cause : known.cause.blaming(known.culprit)).text());
}

}  // namespace

const Channel& Communicator::agreement_channel() const {
  const Channel& agreement_channel = outermost == nullptr ? *this : *outermost;
  static_cast<void>(agreement_channel.handle());
  return agreement_channel;
}

void Communicator::guard(const std::function<void()>& work) const {
  if (size() == 1) {
    try {
      work();
      return;
    } catch (const Error&) {
      throw;
    } catch (...) {
      throw Error(Cause::current().text());
    }
  }
  const Channel& channel = agreement_channel();
  std::optional<AgreementGuard> agreement_guard;
  if (outermost == nullptr) agreement_guard.emplace(channel, is_taken_);
  RankStatus mine;
  try {
    work();
  } catch (const AgreedError&) {
    throw;
  } catch (...) {
    if (channel.is_abandoned()) throw PeerError(channel.abandon().text());
    mine = {.culprit = rank(), .cause = Cause::current()};
  }
  run_error_agreement(channel, mine);
}

std::optional<std::string> Communicator::attempt(const std::function<void()>& work) const {
  if (size() == 1) return failure_of(work);
  agree_on_errors();  // or a rank that failed before it would seem to have failed in it
  try {
    guard(work);
    return std::nullopt;
  } catch (const AgreedError& error) {
    return error.what();
  }
}

void Communicator::agree_on_errors() const {
  if (size() > 1) run_error_agreement(agreement_channel(), {});
}

void Communicator::watch(const std::function<bool()>& is_over) const {
  const Channel& channel = agreement_channel();
  try {
    channel.wait_until(is_over);
  } catch (...) {
    throw PeerError(channel.abandon().text());
  }
}

Communicator Communicator::duplicate() const {
  if (size() == 1) return {};
  agree_on_errors();
  return Communicator(agreement_channel().make_duplicate());
}

void Communicator::pass(std::span<std::byte> bytes, int from, int to) const {
  constexpr std::size_t most = std::size_t{1} << 30;  // MPI counts in `int`
  for (std::size_t done = 0; done < bytes.size(); done += most) {
    const std::span piece = bytes.subspan(done, std::min(most, bytes.size() - done));
    if (rank() == from) {
      agreement_channel().shift(piece, to, {}, MPI_PROC_NULL, data_tag);
    } else {
      agreement_channel().shift({}, MPI_PROC_NULL, piece, from, data_tag);
    }
  }
}

std::vector<std::vector<std::string>> Communicator::gather_texts(const std::vector<std::string>& mine) const {
  std::string joined;
  for (const std::string& text : mine) joined += text + '\0';
  std::vector<std::vector<std::string>> all;
  for (const std::string& theirs : gather(joined)) {
    std::vector<std::string>& texts = all.emplace_back();
    for (std::size_t start = 0; start < theirs.size(); start += texts.back().size() + 1)
      texts.emplace_back(&theirs[start]);
  }
  return all;
}

std::vector<std::string> Communicator::gather_distinct(const std::vector<std::string>& mine) const {
  std::vector<std::string> distinct;
  for (const std::vector<std::string>& theirs : gather_texts(mine)) {
    for (const std::string& text : theirs) {
      if (std::ranges::count(distinct, text) == 0) distinct.push_back(text);
    }
  }
  return distinct;
}

bool Communicator::holds_everywhere(bool mine) const {
  return std::ranges::min(gather_values(static_cast<int>(mine))) != 0;
}

std::string Communicator::join(std::span<const std::byte> mine,
                               const std::vector<std::size_t>& lengths) const {
  auto all = std::make_unique<std::string>(reinterpret_cast<const char*>(mine.data()), mine.size());
  if (size() == 1) return *all;
  std::vector<std::size_t> starts{0};
  for (int i = 0; i < size(); ++i) starts.push_back(starts.back() + lengths[(rank() + i) % size()]);
  if (starts.back() > std::numeric_limits<int>::max())
    fail("the ranks have {} bytes to share, and the limit is 2 GiB", starts.back());
  all->resize(starts.back());

  agree_on_errors();
  try {
    gather_in_place(std::as_writable_bytes(std::span(*all)), [&](int ranks) { return starts[ranks]; });
  } catch (...) {
    leak(all);
    throw;
  }
  return std::move(*all);
}

// Bruck's allgather: a rank's own bytes come first and the higher ranks' follow, and each step doubles their
// number. MPI's own allgathers either cannot be interrupted or, in Open MPI, take a step for each rank.
void Communicator::gather_in_place(std::span<std::byte> bytes,
                                   const std::function<std::size_t(int)>& bytes_of) const {
  const Channel& channel = agreement_channel();
  for (int held = 1; held < size(); held *= 2) {
    const int more = std::min(held, size() - held);
    channel.shift(bytes.first(bytes_of(more)), (rank() + size() - held) % size(),
                  bytes.first(bytes_of(held + more)).subspan(bytes_of(held)), (rank() + held) % size(),
                  data_tag);
  }
  channel.end_collective();
  std::ranges::rotate(bytes, bytes.begin() + static_cast<std::ptrdiff_t>(bytes_of(size() - rank())));
}

}  // namespace hyfft
