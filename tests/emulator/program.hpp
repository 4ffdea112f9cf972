// A kernel's PTX, parsed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hyfft::test::emulator {

struct Instruction;
struct Warp;

/// Runs an instruction in the lanes of the mask. False if the warp must wait, and try again.
using Handler = bool (*)(const Instruction&, Warp&, unsigned mask);

struct Instruction {
  static constexpr int none = -1;

  std::string opcode;
  Handler handler = nullptr;  ///< null for a branch or a label
  std::vector<int> operands;  ///< registers and literals, as slots of a warp's register file
  int guard = none;
  bool is_guard_negated = false;
  int target = none;  ///< of a branch

  // These are for loads and stores.
  int word_bytes = 0;
  bool is_shared = false;
  bool is_data = false;  ///< it is neither a parameter nor a table
};

struct Program {
  // The first slots of the register file.
  static constexpr int thread_slot = 0;
  static constexpr int block_slot = 1;
  static constexpr int parameter_slot = 2;

  std::vector<Instruction> instructions{};
  std::vector<std::pair<int, unsigned long long>> literals{};  ///< with their slots
  int slots = 0;
  int cluster_blocks = 1;
  std::size_t parameter_bytes = 0;
};

/// Throws for an instruction that the emulator lacks.
Program parse(std::string_view source);

}  // namespace hyfft::test::emulator
