#include "kernels/ptx/predicate.hpp"

namespace hyfft::ptx {

Predicate operator!(const Predicate& a) {
  if (a.is_always() || a.is_never()) return a.is_never();
  return Predicate(compute(Type::predicate, "not.pred", {a.operand()}));
}

Predicate operator&(const Predicate& a, const Predicate& b) {
  if (a.is_never() || b.is_always()) return a;
  if (b.is_never() || a.is_always()) return b;
  return Predicate(compute(Type::predicate, "and.pred", {a.operand(), b.operand()}));
}

Predicate operator|(const Predicate& a, const Predicate& b) {
  if (a.is_always() || b.is_never()) return a;
  if (b.is_always() || a.is_never()) return b;
  return Predicate(compute(Type::predicate, "or.pred", {a.operand(), b.operand()}));
}

void when(const Predicate& condition, const std::function<void()>& write) {
  if (condition.is_never()) return;
  if (condition.is_always()) {
    write();
    return;
  }
  Function& function = Function::current();
  const std::string end = function.make_label();
  perform("@!$ bra " + end, {condition.operand()});
  function.write_conditional(write);
  perform(end + ':');
}

void append_if(const Predicate& condition, std::string_view pattern, Operands operands, int results) {
  if (condition.is_never()) return;
  std::string line(pattern);
  if (!condition.is_always()) {
    line = '@' + condition.operand().text + ' ' + line;
    operands.push_back(condition.operand());
  }
  Function::current().append(line, operands, results);
}

void spin_until(const std::function<Predicate()>& write) {
  const std::string start = Function::current().make_label();
  perform(start + ':');
  perform("@!$ bra " + start, {write().operand()});
}

}  // namespace hyfft::ptx
