#include "kernels/ptx/function.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

namespace hyfft::ptx {
namespace {

thread_local Function* current_function = nullptr;

constexpr std::array register_prefixes{"p", "r", "l", "f", "d"};

constexpr const char* cuda_kernel = R"cuda(struct alignas(64) Parameters {{ char bytes[{bytes}]; }};
extern __shared__ __align__(128) char shared[];
extern "C" __global__ void {cluster}__launch_bounds__({threads}, {blocks})
{name}(const __grid_constant__ Parameters parameters) {{
asm volatile(R"ptx({{
.reg .b32 {shared};
mov.b32 {shared}, %0;
{body}}})ptx" :: "r"((unsigned)__cvta_generic_to_shared(shared)) : "memory");
}}
)cuda";

}  // namespace

Function::Function(const Target& target, Type real) : target_(target), real_(real) {
  current_function = this;
}

Function::~Function() { current_function = nullptr; }

Function& Function::current() { return *current_function; }

Operand Function::declare(Type type) {
  const auto index = static_cast<std::size_t>(type);
  return Operand(register_prefixes[index] + std::to_string(registers_of_type_[index]++), registers_++);
}

std::string Function::make_label() { return fmt::format("L{}", labels_++); }

void Function::append(std::string_view pattern, const Operands& operands, int results) {
  Instruction& instruction = instructions_.emplace_back();
  for (auto operand = operands.begin(); const char letter : pattern) {
    if (letter == '$') {
      instruction.text += (operand++)->text;
    } else {
      instruction.text += letter;
    }
  }
  for (int i = 0; i < std::ssize(operands); ++i) {
    if (operands[i].number != Operand::no_register)
      (i < results ? instruction.results : instruction.inputs).push_back(operands[i].number);
  }
}

Operands Function::remember(std::string key, const std::function<Operands()>& write) {
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  Operands results = write();
  known_.emplace(key, results);
  keys_.push_back(std::move(key));
  return results;
}

void Function::write_conditional(const std::function<void()>& write) {
  const std::size_t before = keys_.size();
  write();
  for (; keys_.size() > before; keys_.pop_back()) known_.erase(keys_.back());
}

std::vector<const Function::Instruction*> Function::list_needed() const {
  std::vector<bool> is_used(registers_);
  std::vector<const Instruction*> needed;
  for (const Instruction& instruction : instructions_ | std::views::reverse) {
    if (!instruction.results.empty() &&
        std::ranges::none_of(instruction.results, [&](int number) -> bool { return is_used[number]; }))
      continue;
    for (const int number : instruction.inputs) is_used[number] = true;
    needed.push_back(&instruction);
  }
  std::ranges::reverse(needed);
  return needed;
}

std::string Function::as_cuda(const Bounds& bounds, std::size_t parameter_bytes) const {
  std::string body;
  for (std::size_t type = 0; type < register_prefixes.size(); ++type) {
    body += fmt::format(".reg {} {}<{}>;\n", suffix_of(static_cast<Type>(type)), register_prefixes[type],
                        registers_of_type_[type] + 1);
  }
  for (const Instruction* instruction : list_needed())
    body += instruction->text + (instruction->text.ends_with(':') ? "\n" : ";\n");
  const std::string cluster =
      bounds.cluster_blocks == 1 ? "" : fmt::format("__cluster_dims__({}, 1, 1) ", bounds.cluster_blocks);
  return fmt::format(cuda_kernel, fmt::arg("bytes", parameter_bytes), fmt::arg("cluster", cluster),
                     fmt::arg("threads", bounds.threads),
                     fmt::arg("blocks", bounds.blocks_per_multiprocessor), fmt::arg("name", kernel_name),
                     fmt::arg("shared", shared_memory_name), fmt::arg("body", body));
}

Operand compute(Type type, std::string_view opcode, const Operands& operands) {
  std::string key(opcode);
  for (const Operand& operand : operands) (key += ' ') += operand.text;
  Function& function = Function::current();
  return function.remember(std::move(key), [&] {
    std::string pattern = std::string(opcode) + " $";
    Operands all{function.declare(type)};
    for (const Operand& operand : operands) {
      pattern += ", $";
      all.push_back(operand);
    }
    function.append(pattern, all, 1);
    return Operands{all.front()};
  })[0];
}

std::string suffix_of(Type type) {
  constexpr std::array suffixes{".pred", ".b32", ".b64", ".f32", ".f64"};
  return suffixes[static_cast<std::size_t>(type)];
}

}  // namespace hyfft::ptx
