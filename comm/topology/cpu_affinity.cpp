#include "comm/topology/cpu_affinity.hpp"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <iterator>
#include <utility>

#include "base/fork.hpp"

namespace hyfft {
namespace {

// If binding fails the thread just runs where it did, so the status is ignored.
void bind_thread_to(const Processors& processors) {
  cpu_set_t set{};
  for (const int processor : processors) CPU_SET(processor, &set);
  sched_setaffinity(0, sizeof set, &set);
}

bool has_user_placed_threads() {
  return omp_get_proc_bind() != omp_proc_bind_false || std::getenv("OMP_PROC_BIND") != nullptr ||
         std::getenv("OMP_PLACES") != nullptr;
}

}  // namespace

void CpuAffinity::bind_this_thread() const {
  thread_local const CpuAffinity* last = nullptr;
  if (is_worth_a_move && std::exchange(last, this) != this && !has_user_placed_threads())
    bind_thread_to(processors);
}

void CpuAffinity::run(const std::function<void()>& work) const {
  if (!is_worth_a_move) {
    work();
    return;
  }
  std::async(std::launch::async, [&] {
    bind_thread_to(processors);
    work();
  }).get();
}

std::vector<CpuAffinity> find_affinities(const std::vector<std::string>& pci_addresses,
                                         const Processors& given) {
  const std::vector<Processors> near = find_near_processors(pci_addresses);
  std::vector<CpuAffinity> affinities;
  for (const Processors& nearest : near) {
    Processors mine;
    std::ranges::set_intersection(nearest, given, std::back_inserter(mine));
    // Launch threads poll, so it is better to leave them far from their GPUs than to make them share a core.
    const bool has_room = std::ssize(mine) >= std::ranges::count(near, nearest);
    affinities.push_back({mine, has_room && mine != given});
  }
  return affinities;
}

const std::vector<CpuAffinity>& affinities_of_gpus() {
  static const std::vector<CpuAffinity> of_gpus =
      find_affinities(list_pci_addresses(), find_given_processors());
  return of_gpus;
}

const CpuAffinity& affinity_of(Device device) {
  if (device.kind == Device::Kind::host) {
    const ForkGuard guard;
    static const CpuAffinity anywhere;
    return anywhere;
  }
  return affinities_of_gpus()[device.ordinal];
}

}  // namespace hyfft
