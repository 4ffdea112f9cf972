#include "tests/emulator/program.hpp"

#include <algorithm>
#include <unordered_map>

#include "kernels/ptx/function.hpp"
#include "tests/emulator/machine.hpp"

namespace hyfft::test::emulator {
namespace {

using Words = std::vector<std::string_view>;

Words split(std::string_view text, std::string_view separators) {
  Words words;
  for (std::size_t start = 0;
       (start = text.find_first_not_of(separators, start)) != std::string_view::npos;) {
    words.push_back(text.substr(start, text.find_first_of(separators, start) - start));
    start += words.back().size();
  }
  return words;
}

std::size_t number_after(std::string_view source, std::string_view start, std::size_t otherwise) {
  const std::size_t place = source.find(start);
  return place == std::string_view::npos ? otherwise
                                         : std::stoul(std::string(source.substr(place + start.size(), 9)));
}

bool is_register(std::string_view word) {
  return word.size() > 1 && std::islower(word[0]) != 0 && std::isdigit(word[1]) != 0;
}

Word value_of(const std::string& literal) {
  if (literal == ptx::shared_memory_name || literal == "_") return 0;
  if (literal.starts_with("0f") || literal.starts_with("0d"))
    return std::stoull(literal.substr(2), nullptr, 16);
  return static_cast<Word>(std::stoll(literal));
}

// Registers share slots, to keep the register file small. A slot is free a few instructions after its last
// use, when no loop can still need it.
class Slots {
 public:
  Slots(const std::vector<Words>& lines, Program& program) : program_(program) {
    program.slots = Program::parameter_slot + 1;
    for (std::size_t line = 0; line < lines.size(); ++line) {
      for (const std::string_view word : lines[line]) last_uses_[word] = line;
    }
  }

  int find(std::string_view word, std::size_t line) {
    const auto [entry, is_new] = slots_.try_emplace(word, program_.slots);
    if (!is_new) return entry->second;
    if (!is_register(word)) {
      program_.literals.emplace_back(program_.slots, value_of(std::string(word)));
      return program_.slots++;
    }
    constexpr std::size_t longest_loop = 4;
    if (!in_use_.empty() && in_use_.begin()->first + longest_loop < line) {
      entry->second = in_use_.extract(in_use_.begin()).mapped();
    } else {
      ++program_.slots;
    }
    in_use_.emplace(last_uses_.at(word), entry->second);
    return entry->second;
  }

 private:
  Program& program_;
  std::unordered_map<std::string_view, std::size_t> last_uses_;
  std::multimap<std::size_t, int> in_use_;  // by their last uses
  std::unordered_map<std::string_view, int> slots_{{"%%tid.x", Program::thread_slot},
                                                   {"%%ctaid.x", Program::block_slot},
                                                   {ptx::parameter_name, Program::parameter_slot}};
};

}  // namespace

Program parse(std::string_view source) {
  Program program{.cluster_blocks = static_cast<int>(number_after(source, "__cluster_dims__(", 1)),
                  .parameter_bytes = number_after(source, "char bytes[", 0)};
  const std::size_t start = source.find('\n', source.rfind(".reg"));
  const Words texts = split(source.substr(start, source.find("})ptx") - start), "\n");
  std::vector<Words> lines;
  std::unordered_map<std::string_view, int> labels;
  for (const std::string_view text : texts) {
    if (text.ends_with(':')) labels[text.substr(0, text.size() - 1)] = static_cast<int>(lines.size());
    lines.push_back(split(text, " @!,;[]{}+"));
  }

  Slots slots(lines, program);
  for (std::size_t line = 0; line < lines.size(); ++line) {
    Instruction& instruction = program.instructions.emplace_back();
    auto word = lines[line].begin();
    if (texts[line].starts_with('@')) instruction.guard = slots.find(*word++, line);
    instruction.is_guard_negated = texts[line].starts_with("@!");
    instruction.opcode = *word++;
    if (instruction.opcode == "bra") instruction.target = labels.at(*word);
    if (instruction.opcode == "bra" || texts[line].ends_with(':')) continue;
    for (; word != lines[line].end(); ++word) instruction.operands.push_back(slots.find(*word, line));
    instruction.handler = find_arithmetic(instruction, texts[line].starts_with(instruction.opcode + " {"));
    if (instruction.handler == nullptr) instruction.handler = find_access(instruction);
    if (instruction.handler == nullptr) throw std::logic_error("the emulator lacks " + instruction.opcode);
  }
  return program;
}

}  // namespace hyfft::test::emulator
