// Tests the links between devices before they carry any data. Over PCIe with the IOMMU on, peer traffic can
// be lost or garbled with no error at all.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "comm/bootstrap/communicator.hpp"
#include "kernels/device/part.hpp"

namespace hyfft {

/// Memory of a part, into which each of several writers stores a pattern of its own.
class Target {
 public:
  /// With an IPC handle, other processes can open it.
  Target(const Part& part, int writers, IpcHandle* ipc_handle = nullptr);

  [[nodiscard]] Address address() const { return memory_->address(); }
  [[nodiscard]] bool holds_pattern_of(int writer) const;

 private:
  std::unique_ptr<Allocation> memory_;
};

/// Writes a writer's pattern to the `Target` at that address, half with a kernel and half with the copy
/// engine. Returns whether the writer can then read it back in the same two ways.
bool write_pattern(const Part& from, int writer, Address target);

/// From one device to another.
using Link = std::pair<Device, Device>;

/// The links between the parts that claim peer access, but fail the test. Those in `tried` are skipped.
std::vector<Link> find_broken_links(const Parts& parts, std::vector<Link> tried = {});

/// What a context knows of the links between this rank's own devices. Several threads may use it.
class TestedLinks {
 public:
  /// Tests those links between the parts that it has not tested before. Returns all that are broken.
  std::vector<Link> broken_among(const Parts& parts);

 private:
  std::vector<Link> tested_;
  std::vector<Link> broken_;
};

std::string describe_broken(const Link& link);
std::string warn_about_broken(const Link& link);

/// What is wrong with one rank's links to other ranks of its node. Empty members mean that nothing is.
struct LinkFaults {
  std::string garbled{};   ///< a link loses or changes data
  std::string untested{};  ///< a link could not be tried, as between containers
  /// The ranks with a GPU to which one of this rank's has no peer access. MPI cannot use such a link either.
  std::vector<int> unreachable{};

  /// Why the links that do have peer access cannot be trusted.
  [[nodiscard]] const std::string& any() const { return garbled.empty() ? untested : garbled; }
};

/// This rank's results in one context, keyed by the ranks and devices that were tested together. Links that
/// passed are not tested again, and a link that has once garbled data stays barred.
using LinkHistory = std::map<std::vector<std::uint64_t>, LinkFaults>;

/// Collective. Every part writes to all parts of the other ranks of `group`, which are of one node and
/// include this one. All of them name the same group. The results are by rank.
std::vector<LinkFaults> test_links_between_ranks(const Communicator& communicator,
                                                 const std::vector<int>& group, const Parts& parts,
                                                 LinkHistory& history);

}  // namespace hyfft
