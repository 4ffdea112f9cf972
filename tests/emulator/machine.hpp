// The state of running warps and blocks, and the instructions that work on it.
#pragma once

#include <array>
#include <cstddef>
#include <hyfft/types.hpp>
#include <map>
#include <span>
#include <stdexcept>

#include "tests/emulator/program.hpp"

namespace hyfft::test::emulator {

inline constexpr int lanes = 32;
using Word = unsigned long long;
using Register = std::array<Word, lanes>;

struct Block;

struct Warp {
  Block* block = nullptr;
  std::vector<Register> registers;
  std::size_t next = 0;
  unsigned active = ~0U;
  std::map<std::size_t, unsigned> skipping;  ///< the lanes that rejoin at each label
  int block_barriers = 0;                    ///< that it has reached
  int cluster_barriers = 0;
  bool is_at_barrier = false;
  bool has_ended = false;

  Register& at(const Instruction& instruction, std::size_t operand) {
    return registers[instruction.operands[operand]];
  }
};

struct Block {
  std::vector<Warp> warps;
  std::vector<std::byte> shared;
  std::span<Block> cluster;
  /// The bytes that each `mbarrier` still expects, by its address.
  std::map<Word, Index> expected;
};

inline void require(bool condition, const char* fault) {
  if (!condition) throw std::logic_error(fault);
}

template <class Work>
void for_each_lane(unsigned mask, Work work) {
  if (mask == ~0U) {
    for (int lane = 0; lane < lanes; ++lane) work(lane);
    return;
  }
  for (int lane = 0; lane < lanes; ++lane) {
    if ((mask >> lane & 1U) != 0) work(lane);
  }
}

/// Null if the opcode is not of that kind.
Handler find_arithmetic(const Instruction& instruction, bool has_vector_result);
/// Loads, stores, copies and barriers. It fills in what the handler needs.
Handler find_access(Instruction& instruction);

}  // namespace hyfft::test::emulator
