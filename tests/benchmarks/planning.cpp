// The processor time that one rank of a large job takes to plan 2048^3, kernels aside:
// hyfft_planning_benchmark [GPUS]
#include <fmt/format.h>

#include <bit>
#include <cstdlib>
#include <ctime>

#include "framework/model/decision.hpp"
#include "framework/model/estimate.hpp"
#include "framework/planner/computing_parts.hpp"
#include "framework/planner/halo.hpp"
#include "framework/setup/layouts.hpp"

namespace hyfft {
namespace {

using planner::Machine;

constexpr Index3 size{2048, 2048, 2048};

/// Even boxes over those axes, whose counts of pieces are as equal as powers of two can be.
std::vector<Block> split(const Machine& machine, const std::vector<int>& axes) {
  if (axes.empty()) return {};
  Index3 pieces{1, 1, 1};
  for (std::size_t halving = 0; Box{{}, pieces}.volume() < machine.parts(); ++halving)
    pieces[axes[halving % axes.size()]] *= 2;
  std::vector<Block> boxes(machine.parts());
  for (int part = 0; part < machine.parts(); ++part)
    boxes[part] = planner::grid_piece(planner::block_of({{}, size}), pieces, part);
  return boxes;
}

// As a plan does it. Returns how many steps the forward schedule has.
std::size_t plan_transform(const Machine& machine, const planner::Task& task) {
  for (const std::vector<Block>* side : {&task.field, &task.spectrum}) {
    if (side->empty()) continue;
    check_no_overlap(*side, machine, 0, "given");
    check_no_gap(*side, size, "given");
  }
  const std::vector<int> none(machine.ranks());
  const planner::CandidateParts all_spare{Machine(none), std::vector(machine.ranks(), machine.parts_of(0))};
  const planner::PartSelection selection = choose_computing_parts(
      task, task.field.empty() ? all_spare : planner::CandidateParts{machine, none}, 0);
  const model::Topology topology = model::Topology{.nodes = machine, .ranks = machine}.with_best_links();
  const planner::Decomposition decomposition =
      decide(selection.task, selection.decomposition, topology, {}).forward;
  const model::Estimator estimator(topology);
  static_cast<void>(estimator.schedule(reverse(decomposition, 1), 0));
  return estimator.schedule(decomposition, 0).steps.size();
}

std::size_t plan_halo(const Machine& machine, Index width) {
  planner::HaloTask task{size, Element::real32, {}, split(machine, {0, 1, 2}), {true, true, true}};
  for (Block box : task.owned) {
    for (int axis = 0; axis < grid_axes; ++axis) {
      box.lower[axis] -= width;
      box.upper[axis] += width;
    }
    task.stored.push_back(box);
  }
  const int parts = machine.parts_of(0);
  const planner::Rank rank{.links = std::vector(parts, std::vector(parts, Peer::store))};
  const std::vector strides(parts, dense_strides(task.stored[0], c_order));
  make_halo_schedule(task, Direction::forward, machine, rank, strides);
  return make_halo_schedule(task, Direction::backward, machine, rank, strides).steps.size();
}

void measure(int gpus, int parts) {
  const Machine machine(std::vector(gpus / parts, parts));
  const auto time = [&](const char* name, const auto& plan) {
    const std::clock_t start = std::clock();
    const std::size_t steps = plan();
    fmt::print("{:5} x {}  {:18}{:7.3f} s {:7} steps\n", machine.ranks(), parts, name,
               static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC, steps);
  };
  const auto transform = [&](const std::vector<int>& field, const std::vector<int>& spectrum) {
    return [&machine,
            task = planner::Task{size, Element::complex32, split(machine, field), split(machine, spectrum)}] {
      return plan_transform(machine, task);
    };
  };
  time("slabs", transform({0}, {1}));
  time("pencils", transform({0, 1}, {1, 2}));
  time("bricks", transform({0, 1, 2}, {0, 1, 2}));
  time("open sides", transform({}, {}));
  time("halo of 4", [&] { return plan_halo(machine, 4); });
  time("halo of 512", [&] { return plan_halo(machine, 512); });
}

}  // namespace
}  // namespace hyfft

int main(int argc, char** argv) {
  const auto gpus = static_cast<int>(argc > 1 ? std::strtol(argv[1], nullptr, 10) : 4096);
  if (gpus < 8 || !std::has_single_bit(static_cast<unsigned>(gpus))) {
    fmt::print(stderr, "the number of GPUs must be a power of two, from 8\n");
    return 2;
  }
  for (const int parts : {1, 4, 8}) hyfft::measure(gpus, parts);
}
