// The virtual machine, as the environment describes it. CONTRIBUTING.md lists the variables.
#pragma once

#include <vector>

namespace virtual_gpus {

enum class Links { full, pcie, pairs, none, garbling };
enum class MpiTakes { no_gpu, one_gpu, all_gpus };
/// Calls that succeed and do nothing, to show that the library's tests would miss them.
enum class Ignored { nothing, waits, edges, peer_access };

struct Gpu {
  int number;  ///< the same in all processes, unlike its ordinal

  /// Even GPUs are like an H100 and odd ones like an A100, so that code for one does not suit the next.
  [[nodiscard]] int architecture() const { return number % 2 == 0 ? 90 : 80; }
  [[nodiscard]] int shared_bytes() const { return (number % 2 == 0 ? 228 : 164) << 10; }
  [[nodiscard]] int pair() const { return number / 2; }
  bool operator==(const Gpu&) const = default;
};

struct Machine {
  std::vector<Gpu> visible;  ///< by ordinal
  int most_open;             ///< the GPUs on which a process may make contexts
  Links links;
  MpiTakes mpi_takes;
  Ignored ignored;
  bool has_mps;
  bool has_one_queue;  ///< for all the work of a context
  unsigned seed;
  double timeout_seconds;

  [[nodiscard]] bool are_linked(Gpu a, Gpu b) const {
    return a == b || (links == Links::pairs ? a.pair() == b.pair() : links != Links::none);
  }
  [[nodiscard]] bool garbles(Gpu from, Gpu to) const {
    return links == Links::garbling && from.number == 0 && to.number == 1;
  }
};

const Machine& machine();

/// Refuses an ordinal that is out of range.
Gpu gpu_at(int ordinal);

constexpr long long gpu_memory_bytes = 2LL << 30;

}  // namespace virtual_gpus
