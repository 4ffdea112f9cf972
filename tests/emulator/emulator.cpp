#include "tests/emulator/emulator.hpp"

#include <algorithm>
#include <list>
#include <numeric>
#include <ranges>

#include "tests/emulator/machine.hpp"

namespace hyfft::test::emulator {
namespace {

using Cluster = std::vector<Block>;

unsigned guarded_lanes(const Instruction& instruction, const Warp& warp) {
  if (instruction.guard == Instruction::none) return warp.active;
  unsigned mask = 0;
  for (unsigned lane = 0; lane < lanes; ++lane)
    mask |= (warp.registers[instruction.guard][lane] != 0 ? 1U : 0U) << lane;
  return warp.active & (instruction.is_guard_negated ? ~mask : mask);
}

/// Runs a warp until it has to wait. Returns whether it got any further.
bool advance(const Program& program, Warp& warp) {
  const std::size_t start = warp.next;
  const int barriers = warp.block_barriers;
  for (; warp.next < program.instructions.size(); ++warp.next) {
    const Instruction& instruction = program.instructions[warp.next];
    const unsigned mask = guarded_lanes(instruction, warp);
    if (instruction.handler != nullptr) {
      if (mask != 0 && !instruction.handler(instruction, warp, mask)) break;
    } else if (instruction.target == Instruction::none) {
      if (const auto rejoining = warp.skipping.extract(warp.next)) warp.active |= rejoining.mapped();
    } else if (const auto target = static_cast<std::size_t>(instruction.target);
               mask != 0 && target < warp.next) {
      warp.next = target;  // a loop only ever waits
      break;
    } else if (mask != 0) {
      warp.skipping[target] |= mask;
      warp.active &= ~mask;
      if (warp.active == 0) warp.next = target - 1;
    }
  }
  warp.has_ended = warp.next == program.instructions.size();
  return warp.next != start || warp.block_barriers != barriers;
}

Cluster make_cluster(const Program& program, const Grid& grid, const void* parameters) {
  Cluster cluster(program.cluster_blocks);
  for (Block& block : cluster) {
    block.cluster = cluster;
    block.warps.resize(grid.threads / lanes);
    for (Word first = 0; Warp& warp : block.warps) {
      warp.block = &block;
      warp.registers.resize(program.slots);
      for (const auto& [slot, value] : program.literals) warp.registers[slot].fill(value);
      warp.registers[Program::parameter_slot].fill(reinterpret_cast<Word>(parameters));
      for (Word& thread : warp.registers[Program::thread_slot]) thread = first++;
    }
  }
  return cluster;
}

void start(Cluster& cluster, Index first_block, const Grid& grid) {
  for (Block& block : cluster) {
    block.shared.assign(grid.shared_bytes, std::byte{0xff});
    block.expected.clear();
    for (Warp& warp : block.warps) {
      warp.registers[Program::block_slot].fill(first_block);
      warp.next = 0;
      warp.block_barriers = warp.cluster_barriers = 0;
      warp.has_ended = false;
    }
    ++first_block;
  }
}

bool has_ended(const Cluster& cluster) {
  return std::ranges::all_of(
      cluster, [](const Block& block) { return std::ranges::all_of(block.warps, &Warp::has_ended); });
}

}  // namespace

// Where blocks wait for each other through counters, several run side by side. The last blocks and warps go
// first, since hardware seldom does that.
void run(const Program& program, const Grid& grid, const void* parameters) {
  require(grid.threads % lanes == 0 && grid.blocks % program.cluster_blocks == 0,
          "a launch has a partial warp or cluster");
  const bool has_counters = std::ranges::any_of(
      program.instructions, [](const Instruction& it) { return it.opcode.starts_with("atom"); });
  const std::size_t most_resident = has_counters ? 24 : 1;
  std::list<Cluster> resident;
  std::list<Cluster> spare;
  for (Index left = grid.blocks; left > 0 || !resident.empty();) {
    while (left > 0 && resident.size() < most_resident) {
      if (spare.empty()) spare.push_back(make_cluster(program, grid, parameters));
      resident.splice(resident.begin(), spare, spare.begin());
      start(resident.front(), left -= program.cluster_blocks, grid);
    }
    bool has_advanced = false;
    for (auto cluster = resident.begin(); cluster != resident.end();) {
      for (Block& block : *cluster | std::views::reverse) {
        for (Warp& warp : block.warps | std::views::reverse) has_advanced |= advance(program, warp);
      }
      const auto current = cluster++;
      if (has_ended(*current)) spare.splice(spare.begin(), resident, current);
    }
    require(has_advanced, "a kernel deadlocks");
  }
}

}  // namespace hyfft::test::emulator
