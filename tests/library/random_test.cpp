// Any operation with any settings, each drawn from its seed and the number of ranks alone.
#include <fmt/format.h>

#include <map>
#include <random>

#include "framework/setup/settings.hpp"
#include "tests/support/movements.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test::random_tests {
namespace {

/// Leaves the kernels and the effort to the environment.
class RandomProblems {
 public:
  /// Collective.
  void run(unsigned seed) {
    SCOPED_TRACE(fmt::format("run it again with --seed={} --count=1", seed));
    random_.seed(seed ^ 0x9e3779b9);  // or it would repeat the numbers that drew the problem
    const bool is_large = random_() % 8 == 0;
    switch (random_() % 8) {
      case 0: run_halo_trial(equip(HaloCase(seed, ranks()), "halos")); break;
      case 1: run_reshape_trial(equip(random_reshape(seed, ranks(), is_large ? 30 : 10), "reshapes")); break;
      case 2: transform(equip(random_line(seed, ranks(), is_large ? 600 : 100), "lines")); break;
      case 3:
      case 4: transform(equip(random_convolution(seed, ranks(), is_large ? 30 : 14), "convolutions")); break;
      default: transform(equip(random_case(seed, ranks(), is_large ? 36 : 14), "transforms"));
    }
  }

  [[nodiscard]] std::string summary() const {
    std::string text;
    for (const auto& [what, count] : counts_) text += fmt::format("  {:6} {}\n", count, what);
    return text;
  }

 private:
  template <class Drawn>
  Drawn equip(Drawn problem, const char* operation) {
    Options& options = problem.options;
    choose_route(options, static_cast<int>(random_() % 60));
    const bool has_helpers = problem.spare_parts > 0;
    if (random_() % 3 == 0 && !has_helpers && can_use_nccl(problem.parts_in_context(rank()))) {
      options.exchange = Exchange::nccl;
      if (options.peer == Peer::off) options.peer = Peer::copy;
    }
    ++counts_[operation];
    ++counts_[fmt::format("with peer {}", name_of(options.peer.value()))];
    if (ranks() == 1) return problem;
    ++counts_[fmt::format("with route {}", name_of(options.mpi_route.value()))];
    ++counts_[fmt::format("with transport {}", name_of(options.exchange.value()))];
    return problem;
  }

  void transform(Case problem) {
    if (ranks() > 1 && random_() % 6 == 0) {
      problem.wire = Wire::narrow;
      problem.options.ipc_ranks = 1;
      ++counts_["with a narrow wire"];
    }
    const Outcome outcome =
        problem.multipliers.empty() ? run_trial(problem, 2) : run_convolution_trial(problem, 2);
    counts_["with hyfft's own kernels on rank 0"] += says(outcome.description, "hyfft's own") ? 1 : 0;
  }

  std::mt19937 random_;
  std::map<std::string, int> counts_;
};

TEST(Random, Problems) {
  RandomProblems random_problems;
  int done = 0;
  for (; done < count_or(16) && !HasFailure(); ++done) random_problems.run(first_seed() + done);
  if (rank() == 0)
    fmt::print("{} random problems ran, from seed {}:\n{}", done, first_seed(), random_problems.summary());
}

}  // namespace
}  // namespace hyfft::test::random_tests
