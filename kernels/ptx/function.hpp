// A GPU kernel that is being written, as straight-line PTX with forward branches. It computes each value
// once, and leaves out instructions whose results are never used.
//
// The other files of this folder overload arithmetic, so that code which writes a kernel reads like the
// kernel. All of them append to the `Function` that their thread has constructed.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <hyfft/types.hpp>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace hyfft::ptx {

enum class Type { predicate, b32, b64, f32, f64 };

/// A register or a literal.
struct Operand {
  static constexpr int no_register = -1;

  Operand(Index literal = 0) : text(std::to_string(literal)) {}
  explicit Operand(std::string name, int register_number = no_register)
      : text(std::move(name)), number(register_number) {}

  bool operator==(const Operand&) const = default;

  std::string text;
  int number = no_register;
};
using Operands = std::vector<Operand>;

/// What the code may use.
struct Target {
  int architecture = 90;  ///< the compute capability
  /// The compiler has a fence that orders shared memory alone. It came with CUDA 12.8.
  bool has_shared_fence = true;
};

/// How a kernel is launched.
struct Bounds {
  int threads = 0;
  int blocks_per_multiprocessor = 1;  ///< for which the compiler must leave registers
  int cluster_blocks = 1;
};

inline constexpr const char* kernel_name = "hyfft_pass";
/// The names by which the code knows the kernel's one parameter, and its shared memory.
inline constexpr const char* parameter_name = "hyfft_pass_param_0";
inline constexpr const char* shared_memory_name = "shared_memory";

class Function {
 public:
  /// `real` is the type of all floating-point numbers that are not widened.
  Function(const Target& target, Type real);
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;
  ~Function();

  static Function& current();

  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] Type real() const { return real_; }

  Operand declare(Type type);
  std::string make_label();

  /// Appends a line, in which each `$` stands for the next operand. If the first `results` operands are its
  /// only effect, it is left out unless one of them is used.
  void append(std::string_view pattern, const Operands& operands = {}, int results = 0);

  /// Returns what `write` returned when it was called with the same key, if that code is sure to have run.
  Operands remember(std::string key, const std::function<Operands()>& write);
  /// Runs `write` for code that a thread may skip.
  void write_conditional(const std::function<void()>& write);

  /// Keeping a table's entries in registers for long costs more than loading them again. So the keys of such
  /// loads have a generation in them.
  [[nodiscard]] int generation() const { return generation_; }
  void forget_loads() { ++generation_; }

  /// A CUDA kernel whose body is one `asm` statement. NVRTC passes that on to its assembler unread, which
  /// takes a fraction of the time that it needs for C++.
  [[nodiscard]] std::string as_cuda(const Bounds& bounds, std::size_t parameter_bytes) const;

 private:
  struct Instruction {
    std::string text;
    std::vector<int> results;
    std::vector<int> inputs;
  };

  [[nodiscard]] std::vector<const Instruction*> list_needed() const;

  Target target_;
  Type real_;
  std::vector<Instruction> instructions_;
  std::unordered_map<std::string, Operands> known_;
  std::vector<std::string> keys_;  // of `known_`, the oldest first
  std::array<int, 5> registers_of_type_{};
  int registers_ = 0;
  int labels_ = 0;
  int generation_ = 0;
};

/// An instruction with one result, which depends on nothing but its operands.
Operand compute(Type type, std::string_view opcode, const Operands& operands);

/// An instruction with an effect. See `Function::append`.
inline void perform(std::string_view pattern, const Operands& operands = {}) {
  Function::current().append(pattern, operands);
}

/// The suffix of opcodes, such as `.f32`.
std::string suffix_of(Type type);

}  // namespace hyfft::ptx
