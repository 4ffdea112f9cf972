// Prints how the default plan compares with the best forced one, and one rank per node with one per GPU, all
// by the cost model: hyfft_defaults_benchmark MACHINE_FILE GPUS...
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdio>

#include "base/fail.hpp"
#include "tests/support/predictions.hpp"

namespace hyfft::test {
namespace {

void print_row(const model::Hardware& hardware, int gpus, Index side, bool has_slabs) {
  if (gpus % hardware.gpus_per_node != 0)
    fail("{} GPUs do not fill whole nodes of {}", gpus, hardware.gpus_per_node);
  const ImaginedJob as_described = cube_on(hardware, gpus, side, has_slabs);
  fmt::print("{:5}{:6}{:>7}", gpus, side, has_slabs ? "slabs" : "open");
  const ImaginedPlan plan = imagine_plan(as_described);
  const double by_default = seconds_of(plan);
  const double per_node = seconds_of(imagine_plan(with_all_cards(as_described)));
  const double per_gpu = seconds_of(imagine_plan(with_a_rank_per_gpu(as_described)));
  fmt::print("{:14.3f}{:10.2f}{:14.3f}{:14.3f}{:16.2f}\n", 1e3 * by_default,
             by_default / least_forced_seconds(plan), 1e3 * per_node, 1e3 * per_gpu, per_node / per_gpu);
  std::fflush(stdout);
}

}  // namespace
}  // namespace hyfft::test

int main(int argc, char** argv) try {
  std::string machine;
  std::vector<int> counts;
  CLI::App line("Compares the predicted times of default and forced plans, and of the ways to launch them");
  line.add_option("machine", machine, "A machine file")->required();
  line.add_option("gpus", counts)->required()->check(CLI::Range(1, hyfft::model::max_gpus));
  CLI11_PARSE(line, argc, argv);

  const hyfft::model::Hardware hardware = hyfft::model::read_hardware(machine);
  fmt::print("{:>5}{:>6}{:>7}{:>14}{:>10}{:>14}{:>14}{:>16}\n", "GPUs", "side", "sides", "default/ms",
             "/ forced", "all cards/ms", "per GPU/ms", "all cards / it");
  for (const int gpus : counts) {
    for (const hyfft::Index side : {1024, 2048}) {
      for (const bool has_slabs : {false, true}) hyfft::test::print_row(hardware, gpus, side, has_slabs);
    }
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "hyfft_defaults_benchmark: %s\n", error.what());
  return 1;
}
