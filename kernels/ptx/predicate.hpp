// Conditions in a kernel, and the code that runs under them.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "kernels/ptx/function.hpp"

namespace hyfft::ptx {

/// A condition that is known while the kernel is written costs no instruction.
class Predicate {
 public:
  Predicate(bool value = true) : value_(value) {}
  explicit Predicate(Operand operand) : operand_(std::move(operand)) {}

  [[nodiscard]] bool is_always() const { return !operand_ && value_; }
  [[nodiscard]] bool is_never() const { return !operand_ && !value_; }
  /// It must be neither of those.
  [[nodiscard]] const Operand& operand() const { return operand_.value(); }

 private:
  std::optional<Operand> operand_;
  bool value_ = false;
};

Predicate operator!(const Predicate& a);
Predicate operator&(const Predicate& a, const Predicate& b);
Predicate operator|(const Predicate& a, const Predicate& b);

/// What `write` writes runs only in threads for which the condition holds. Those threads may use its values
/// later, too.
void when(const Predicate& condition, const std::function<void()>& write);

/// A single instruction under a condition, with no branch. See `Function::append`.
void append_if(const Predicate& condition, std::string_view pattern, Operands operands, int results = 0);

/// What `write` writes runs again until the condition that it returns holds.
void spin_until(const std::function<Predicate()>& write);

}  // namespace hyfft::ptx
