#include "comm/topology/link_test.hpp"

#include <algorithm>
#include <deque>
#include <mutex>
#include <optional>
#include <random>

#include "base/fail.hpp"
#include "base/fork.hpp"

namespace hyfft {
namespace {

constexpr Index half_bytes = 4096;
constexpr Index pattern_bytes = 2 * half_bytes;

std::vector<std::byte> pattern_of(int writer) {
  std::minstd_rand random(writer + 1);
  std::vector<std::byte> pattern(pattern_bytes);
  std::ranges::generate(pattern, [&] { return static_cast<std::byte>(random()); });
  return pattern;
}

void copy_pattern(const Part& part, Address from, Address to) {
  run_privately(*part.make_copy({Element::real32, 1, {{{half_bytes / size_of(Element::real32)}}}}),
                {{from}, {to}});
  run_privately(*part.make_transfer(half_bytes), {{from + half_bytes}, {to + half_bytes}});
}

std::vector<Link> list_links(const Parts& parts) {
  std::vector<Link> links;
  for (const auto& to : parts) {
    for (const auto& from : parts) {
      const Link link{from->device(), to->device()};
      if (from != to && std::ranges::count(links, link) == 0) links.push_back(link);
    }
  }
  return links;
}

struct RankDevices {
  int parts = 0;
  Device::Kind kind = Device::Kind::host;
  std::uint64_t ordinals = 0;  // a bit for each
};

RankDevices summarize_devices(const Parts& parts) {
  RankDevices devices{static_cast<int>(parts.size())};
  for (const auto& part : parts) {
    devices.kind = part->device().kind;
    devices.ordinals |= std::uint64_t{1} << part->device().ordinal % 64;
  }
  return devices;
}

/// One test of all links within a group of ranks. A link that cannot be opened does not keep the others from
/// being tried.
class GroupTest {
 public:
  GroupTest(const std::vector<int>& group, int rank, const std::vector<RankDevices>& devices,
            const Parts& parts)
      : group_(group), rank_(rank), parts_(parts) {
    for (const int member : group)
      first_parts_[member] = std::exchange(writers_, writers_ + devices[member].parts);
  }

  /// Collective. Every rank closes the memory that it has opened before this returns or throws on any rank,
  /// and so before the owner frees that memory.
  LinkFaults run(const Communicator& communicator) {
    communicator.agree([&] {
      std::vector<IpcHandle> mine;
      if (group_.size() > 1) attempt([&] { mine = export_targets(); });
      const std::vector<Write> written = write(communicator.gather_lists(mine));
      const std::vector<std::vector<Write>> all = communicator.gather_lists(written);
      for (const int member : group_) attempt([&] { inspect(member, all[member]); });
    });
    return faults_;
  }

 private:
  struct Write {
    int writer;  // among the group's parts
    int rank;
    int part;
  };

  static constexpr Index page_bytes = 4096;

  void attempt(const std::function<void()>& work) {
    const std::optional<std::string> failure = failure_of(work);
    if (failure && faults_.untested.empty()) faults_.untested = *failure;
  }

  /// Returns an IPC handle for each part's target, followed by one for shared pages like those of a
  /// control block.
  std::vector<IpcHandle> export_targets() {
    std::vector<IpcHandle> ipc_handles(parts_.size() + 1);
    pages_.emplace(page_bytes, ipc_handles.back());
    for (const auto& part : parts_) targets_.emplace_back(*part, writers_, &ipc_handles[part->number()]);
    return ipc_handles;
  }

  std::vector<Write> write(const std::vector<std::vector<IpcHandle>>& ipc_handles) {
    std::vector<Write> written;
    std::vector<std::unique_ptr<Allocation>> opened;  // all open at once, as a GPU's peers are limited
    for (const int member : group_) {
      const std::vector<IpcHandle>& theirs = ipc_handles[member];
      if (member == rank_ || theirs.empty()) continue;
      for (const auto& part : parts_) {
        attempt([&] { map_pages(*part, theirs.back()); });
        const int writer = first_parts_[rank_] + part->number();
        for (int target = 0; target + 1 < std::ssize(theirs); ++target) {
          attempt([&] {
            const Part::Scope scope(*part);
            try {
              opened.push_back(part->open_memory(theirs[target]));
            } catch (const NoPeerAccess&) {
              faults_.unreachable.push_back(member);
              return;
            }
            if (!write_pattern(*part, writer, opened.back()->address()))
              faults_.garbled = fmt::format("the link from rank {} to rank {} garbles data", rank_, member);
            written.push_back({writer, member, target});
          });
        }
      }
    }
    return written;
  }

  static void map_pages(const Part& part, const IpcHandle& pages_ipc_handle) {
    const SharedPages pages = SharedPages::open(pages_ipc_handle);
    const Part::Scope scope(part);
    static_cast<void>(part.map_host_memory({pages.data(), page_bytes}));
  }

  void inspect(int member, const std::vector<Write>& written) {
    for (const auto& [writer, rank, part] : written) {
      if (rank == rank_ && !targets_[part].holds_pattern_of(writer))
        faults_.garbled = fmt::format("the link from rank {} to rank {} garbles data", member, rank_);
    }
  }

  const std::vector<int>& group_;
  int rank_;
  const Parts& parts_;
  std::map<int, int> first_parts_;  // by rank
  int writers_ = 0;
  std::optional<SharedPages> pages_;
  std::deque<Target> targets_;
  LinkFaults faults_;
};

}  // namespace

Target::Target(const Part& part, int writers, IpcHandle* ipc_handle) {
  const Part::Scope scope(part);
  memory_ = part.allocate(writers * pattern_bytes,
                          ipc_handle == nullptr ? Memory::device : Memory::comm_buffer, ipc_handle);
  // The memory may still hold the pattern of an earlier test.
  run_privately(*part.make_transfer(writers * pattern_bytes), {{}, {address()}});
}

bool Target::holds_pattern_of(int writer) const {
  const Part& part = memory_->owner();
  const Part::Scope scope(part);
  std::vector<std::byte> found(pattern_bytes);
  run_privately(*part.make_transfer(pattern_bytes), {{address() + writer * pattern_bytes}, {{found.data()}}});
  return found == pattern_of(writer);
}

bool write_pattern(const Part& from, int writer, Address target) {
  const Part::Scope scope(from);
  const Target source(from, 1);
  const Address place = target + writer * pattern_bytes;
  run_privately(*from.make_transfer(pattern_bytes), {{{pattern_of(writer).data()}}, {source.address()}});
  copy_pattern(from, source.address(), place);
  const Target loaded(from, writer + 1);
  copy_pattern(from, place, loaded.address() + writer * pattern_bytes);
  return loaded.holds_pattern_of(writer);
}

std::vector<Link> find_broken_links(const Parts& parts, std::vector<Link> tried) {
  std::vector<Link> broken;
  for (const auto& to : parts) {
    for (const auto& from : parts) {
      const Link link{from->device(), to->device()};
      if (from == to || std::ranges::count(tried, link) > 0) continue;
      tried.push_back(link);
      if (!from->connect(*to)) continue;
      const Target target(*to, 1);
      if (!write_pattern(*from, 0, target.address()) || !target.holds_pattern_of(0)) broken.push_back(link);
    }
  }
  return broken;
}

// The lock is not held during the test, which may wait for threads. If two threads test one link, it is
// broken if either finds it so.
std::vector<Link> TestedLinks::broken_among(const Parts& parts) {
  static std::mutex mutex;
  std::vector<Link> known;
  {
    const ForkGuard guard;
    const std::scoped_lock lock(mutex);
    known = tested_;
  }
  const std::vector<Link> found = find_broken_links(parts, std::move(known));

  const ForkGuard guard;
  const std::scoped_lock lock(mutex);
  broken_.insert(broken_.end(), found.begin(), found.end());
  std::vector<Link> broken;
  for (const Link& link : list_links(parts)) {
    if (std::ranges::count(tested_, link) == 0) tested_.push_back(link);
    if (std::ranges::count(broken_, link) > 0) broken.push_back(link);
  }
  return broken;
}

std::string describe_broken(const Link& link) {
  return fmt::format("the link from {} to {} garbles data", name_of(link.first), name_of(link.second));
}

std::string warn_about_broken(const Link& link) {
  return describe_broken(link) +
         ", so the host stands in for it; on Linux, turning the IOMMU off often mends it";
}

std::vector<LinkFaults> test_links_between_ranks(const Communicator& communicator,
                                                 const std::vector<int>& group, const Parts& parts,
                                                 LinkHistory& history) {
  const std::vector<RankDevices> devices = communicator.gather_values(summarize_devices(parts));
  LinkHistory::key_type key;
  for (const int rank : group) {
    key.insert(key.end(), {static_cast<std::uint64_t>(rank), static_cast<std::uint64_t>(devices[rank].kind),
                           devices[rank].ordinals});
  }
  LinkFaults& mine =
      history.try_emplace(key, LinkFaults{.untested = "its test did not finish"}).first->second;
  if (!communicator.holds_everywhere(mine.untested.empty())) {
    LinkFaults found = GroupTest(group, communicator.rank(), devices, parts).run(communicator);
    if (!mine.garbled.empty()) found.garbled = mine.garbled;
    mine = std::move(found);
  }
  std::vector<LinkFaults> all(communicator.size());
  if (communicator.holds_everywhere(mine.any().empty() && mine.unreachable.empty())) return all;
  const std::vector<std::string> garbled = communicator.gather(mine.garbled);
  const std::vector<std::string> untested = communicator.gather(mine.untested);
  const std::vector<std::vector<int>> unreachable = communicator.gather_lists(mine.unreachable);
  for (int rank = 0; rank < communicator.size(); ++rank)
    all[rank] = {garbled[rank], untested[rank], unreachable[rank]};
  return all;
}

}  // namespace hyfft
