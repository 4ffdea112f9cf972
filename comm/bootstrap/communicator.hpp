// The collectives that setting things up needs, and how the ranks agree that it has failed.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "comm/bootstrap/channel.hpp"
#include "comm/bootstrap/leak.hpp"

namespace hyfft {

/// Each collective opens with an error agreement, and a rank that has failed answers that error agreement in
/// its place. So one `agree` round a public function covers all that can throw in it. All take log(ranks)
/// steps.
class Communicator : public Channel {
 public:
  using Channel::Channel;

  /// Runs `work`. If that throws on any rank, every rank throws the same Error: that of the lowest of those
  /// that failed first. `work` may use the collectives of this communicator and of its duplicates. What other
  /// ranks use, or whose destructor waits for them, should live outside it. With several ranks, a second
  /// thread is refused.
  template <class Work>
  void agree(const Work& work) const {
    guard(std::cref(work));  // which allocates nothing
  }

  /// The same for work that all ranks can do without: it returns the error's text.
  [[nodiscard]] std::optional<std::string> attempt(const std::function<void()>& work) const;

  /// Returns if no rank has failed. It must come just before any wait for other ranks that is not one of
  /// these collectives, with nothing between them that can throw.
  void agree_on_errors() const;

  /// Such a wait. If `is_over` throws on one rank, or the timeout is over, all that wait throw, and the ranks
  /// are out of step.
  template <class Condition>
  void await(const Condition& is_over) const {
    watch(std::cref(is_over));
  }

  [[nodiscard]] Communicator duplicate() const;

  /// Every rank's text, by rank.
  [[nodiscard]] std::vector<std::string> gather(const std::string& mine) const { return gather_lists(mine); }

  /// Every rank's vector or string, by rank.
  template <class List>
  [[nodiscard]] std::vector<List> gather_lists(const List& mine) const {
    using T = List::value_type;
    static_assert(std::is_trivially_copyable_v<T>);
    const std::span<const std::byte> bytes = std::as_bytes(std::span(mine));
    const std::vector<std::size_t> lengths = gather_values(bytes.size());
    const std::string all = join(bytes, lengths);
    std::vector<List> lists(size());
    for (std::size_t rank = 0, start = 0; rank < lists.size(); start += lengths[rank++]) {
      lists[rank].resize(lengths[rank] / sizeof(T));
      all.copy(reinterpret_cast<char*>(lists[rank].data()), lengths[rank], start);
    }
    return lists;
  }

  /// Every rank's value, by rank.
  template <class T>
  [[nodiscard]] std::vector<T> gather_values(const T& mine) const {
    static_assert(std::is_trivially_copyable_v<T>);
    const std::string all = join(std::as_bytes(std::span(&mine, 1)), std::vector(size(), sizeof(T)));
    std::vector<T> values(size(), mine);
    all.copy(reinterpret_cast<char*>(values.data()), all.size());
    return values;
  }

  /// The same into room for `size()` values, with no allocation. If it throws, that room may be left to MPI.
  template <class T>
  void gather_values_into(const T& mine, std::unique_ptr<T[]>& values) const {
    static_assert(std::is_trivially_copyable_v<T>);
    values[0] = mine;
    if (size() == 1) return;
    agree_on_errors();
    try {
      gather_in_place(std::as_writable_bytes(std::span(values.get(), size())),
                      [](int ranks) { return ranks * sizeof(T); });
    } catch (...) {
      leak(values);
      throw;
    }
  }

  /// Not collective: only those two ranks call it, after an error agreement. If it throws, MPI may go on
  /// using the memory.
  void pass(std::span<std::byte> bytes, int from, int to) const;

  /// Whether that is true on every rank.
  [[nodiscard]] bool holds_everywhere(bool mine) const;

 private:
  explicit Communicator(Channel channel) : Channel(std::move(channel)) {}

  /// The channel of the outermost `agree` that this thread is in, since that is where a failure would go.
  [[nodiscard]] const Channel& agreement_channel() const;
  void guard(const std::function<void()>& work) const;
  void watch(const std::function<bool()>& is_over) const;
  /// Every rank's bytes, one after another.
  [[nodiscard]] std::string join(std::span<const std::byte> mine,
                                 const std::vector<std::size_t>& lengths) const;
  /// After an error agreement. `bytes` starts with this rank's, and ends up with all, by rank. `bytes_of(n)`
  /// is the length of those of n ranks, counted round from this one.
  void gather_in_place(std::span<std::byte> bytes, const std::function<std::size_t(int)>& bytes_of) const;

  mutable bool is_taken_ = false;  // by a thread whose outermost `agree` it serves
};

}  // namespace hyfft
