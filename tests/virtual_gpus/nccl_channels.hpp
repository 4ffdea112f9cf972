// How NCCL's messages travel between the ranks of one communicator, in any processes. The receiver reads the
// sender's memory, so a send ends only after its receive has begun, as one of any size may.
#pragma once

#include <array>
#include <cstddef>
#include <memory>

#include "tests/virtual_gpus/memory.hpp"

namespace virtual_gpus {

class NcclChannels {
 public:
  /// Makes the shared memory for a new communicator, which lasts as long as this process.
  static FilePlace create();

  NcclChannels(const FilePlace& place, int ranks, int rank, Gpu gpu);

  /// Whether all ranks have joined.
  [[nodiscard]] bool is_complete() const;
  [[nodiscard]] bool shares_gpu() const;
  [[nodiscard]] int ranks() const { return ranks_; }

  /// Each is called until it returns true, before the next of its kind begins with that peer.
  bool send(int peer, const void* data, std::size_t bytes, bool& has_begun);
  bool receive(int peer, void* data, std::size_t bytes);
  bool find_maxima(const void* from, void* to, std::size_t bytes, bool& has_begun);

  using Values = std::array<int, 16>;  ///< the most that `find_maxima` takes

 private:
  struct Shared;

  std::shared_ptr<Shared> shared_;
  int ranks_;
  int rank_;
  Gpu gpu_;
};

}  // namespace virtual_gpus
