// The collectives that are needed to make contexts, plans and fields, and the error agreement by which all
// ranks learn that one has failed.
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

/// Every collective here starts with an error agreement. A rank that has thrown skips the collective, but
/// still takes part in the next error agreement, and reports its error there. So one `agree` around a public
/// function covers everything that can throw in it. Every collective takes log(ranks) steps.
class Communicator : public Channel {
 public:
  using Channel::Channel;

  /// Runs `work`. If that throws on any rank, every rank throws the same Error: that of the lowest rank among
  /// those that failed first. `work` may use the collectives of this communicator and of its duplicates. An
  /// object that other ranks use, or whose destructor waits for them, should live outside `work`. With
  /// several ranks, a second thread that calls this at the same time gets an error.
  template <class Work>
  void agree(const Work& work) const {
    guard(std::cref(work));  // a std::function of a reference allocates nothing
  }

  /// Like `agree`, for optional work: it returns the error's text and does not throw it.
  [[nodiscard]] std::optional<std::string> attempt(const std::function<void()>& work) const;

  /// Runs one error agreement, and throws if any rank has failed. It must come just before any wait for other
  /// ranks that is not one of these collectives, with nothing between the two that can throw.
  void agree_on_errors() const;

  /// Waits for other ranks by polling `is_over`. If that throws on one rank, or the timeout expires, all
  /// ranks that are waiting throw, and the communicator is abandoned.
  template <class Condition>
  void await(const Condition& is_over) const {
    watch(std::cref(is_over));
  }

  [[nodiscard]] Communicator duplicate() const;

  /// Every rank's text, by rank.
  [[nodiscard]] std::vector<std::string> gather(const std::string& mine) const { return gather_lists(mine); }

  /// Every rank's list of texts, by rank.
  [[nodiscard]] std::vector<std::vector<std::string>> gather_texts(
      const std::vector<std::string>& mine) const;

  /// The texts of all ranks, each once, in the order of the ranks.
  [[nodiscard]] std::vector<std::string> gather_distinct(const std::vector<std::string>& mine) const;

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

  /// Like `gather_values`, into an array of `size()` values, with no allocation. If it throws, it may leak
  /// the array, since MPI may still write there.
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

  /// Sends bytes from one rank to another. Only those two call it, just after an error agreement. If it
  /// throws, MPI may go on using the memory.
  void pass(std::span<std::byte> bytes, int from, int to) const;

  /// Whether that is true on every rank.
  [[nodiscard]] bool holds_everywhere(bool mine) const;

 private:
  explicit Communicator(Channel channel) : Channel(std::move(channel)) {}

  /// The channel of the outermost `agree` that this thread is in. A rank that fails reports there, so the
  /// collectives use it too.
  [[nodiscard]] const Channel& agreement_channel() const;
  void guard(const std::function<void()>& work) const;
  void watch(const std::function<bool()>& is_over) const;
  /// Every rank's bytes, one after another.
  [[nodiscard]] std::string join(std::span<const std::byte> mine,
                                 const std::vector<std::size_t>& lengths) const;
  /// An allgather, which must follow an error agreement. `bytes` starts with this rank's data, and ends up
  /// with that of all, by rank. `bytes_of(n)` is the total length for n ranks, counted cyclically from this
  /// one.
  void gather_in_place(std::span<std::byte> bytes, const std::function<std::size_t(int)>& bytes_of) const;

  mutable bool is_taken_ = false;  // a thread is in an outermost `agree` on this communicator
};

}  // namespace hyfft
