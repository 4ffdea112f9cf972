#include "kernels/ptx/memory.hpp"

#include <fmt/format.h>

namespace hyfft::ptx {
namespace {

std::string vector_of(int count) { return count == 1 ? "" : fmt::format(".v{}", count); }

std::string places_for(int count) {
  std::string places = "$";
  for (int i = 1; i < count; ++i) places += ", $";
  return count == 1 ? places : '{' + places + '}';
}

std::string name_of(Space space) {
  constexpr std::array names{".param", ".shared", ".shared", ".global", ".global.cs", ".global.nc"};
  return names[static_cast<std::size_t>(space)];
}

// A tile's contiguous runs may be short, but the neighbouring blocks want the rest, so loads of data ask the
// L2 cache to fetch 256 bytes at once. GPUs before Ampere have no such hint.
std::string hint_for(Space space) {
  const bool is_data = space == Space::global || space == Space::streamed;
  return is_data && Function::current().target().architecture >= 80 ? ".L2::256B" : "";
}

Operand add(Space space, const Operand& base, const Integer& bytes) {
  if (bytes.is_same_as(0)) return base;
  if (space == Space::shared || space == Space::shared_constant)
    return compute(Type::b32, "add.s32", {base, bytes.operand()});
  const Operand start = base.number == Operand::no_register ? compute(Type::b64, "mov.b64", {base}) : base;
  return compute(Type::b64, "add.s64", {start, bytes.wide_operand()});
}

}  // namespace

Pointer Pointer::advanced(const Integer& count, const Integer& stride) const {
  if (stride.is_constant()) return *this + count * stride;
  if (count.is_same_as(0)) return *this;
  return {space, compute(Type::b64, "mad.wide.u32", {count.operand(), stride.operand(), base}), offset};
}

// The hardware's immediate offsets have 24 bits.
Operands Pointer::address() const {
  const Index immediate = offset.constant() % (Index{1} << 23);
  const Operand variable = add(space, base, offset - offset.constant());
  return {add(space, variable, offset.constant() - immediate), immediate};
}

Operand Pointer::operand() const {
  return add(space, add(space, base, offset - offset.constant()), offset.constant());
}

Pointer parameter_at(const Integer& offset) { return {Space::parameter, Operand(parameter_name), offset}; }

Pointer shared_at(const Integer& offset) { return {Space::shared, Operand(shared_memory_name), offset}; }

Operands load(const Pointer& from, Type type, int count, const Predicate& condition) {
  Function& function = Function::current();
  const Operands address = from.address();
  const std::string pattern = fmt::format("ld{}{}{}{} {}, [$+$]", name_of(from.space), hint_for(from.space),
                                          vector_of(count), suffix_of(type), places_for(count));
  const auto write = [&] {
    Operands values;
    for (int i = 0; i < count; ++i) {
      values.push_back(function.declare(type));
      if (!condition.is_always())
        function.append(bytes_of(type) == 4 ? "mov.b32 $, 0" : "mov.b64 $, 0", {values.back()}, 1);
    }
    Operands all = values;
    all.insert(all.end(), address.begin(), address.end());
    append_if(condition, pattern, all, count);
    return values;
  };
  const bool is_fixed =
      from.space == Space::parameter || from.space == Space::constant || from.space == Space::shared_constant;
  if (!is_fixed || !condition.is_always()) return write();
  const int generation = from.space == Space::parameter ? 0 : function.generation();
  return function.remember(fmt::format("{} {} {} {}", pattern, address[0].text, address[1].text, generation),
                           write);
}

void store(const Pointer& to, Type type, const Operands& values, const Predicate& condition) {
  const auto count = static_cast<int>(values.size());
  Operands all = to.address();
  all.insert(all.end(), values.begin(), values.end());
  append_if(condition,
            fmt::format("st{}{}{} [$+$], {}", name_of(to.space), vector_of(count), suffix_of(type),
                        places_for(count)),
            all);
}

Pointer load_pointer(const Pointer& from, Space space) {
  return {space, compute(Type::b64, "cvta.to.global.u64", load(from, Type::b64))};
}

Integer load_integer(const Pointer& from, Index low, Index high) {
  return {load(from, Type::b32)[0], low, high};
}

std::vector<Real> load_reals(const Pointer& from, int count, const Predicate& condition) {
  if (condition.is_never()) return std::vector<Real>(count);
  const Type type = Function::current().real();
  std::vector<Real> reals;
  for (const Operand& value : load(from, type, count, condition)) reals.emplace_back(value, type);
  return reals;
}

Complex load_element(const Pointer& from, int reals, const Predicate& condition) {
  const std::vector<Real> parts = load_reals(from, reals, condition);
  return {parts[0], reals == 1 ? 0 : parts[1]};
}

void store_element(const Pointer& to, int reals, const Complex& value, const Predicate& condition) {
  Operands parts{value.re.operand(), value.im.operand()};
  parts.resize(reals);
  store(to, Function::current().real(), parts, condition);
}

void prefetch(const Pointer& from, const Predicate& condition) {
  append_if(condition, "prefetch.global.L2 [$+$]", from.address());
}

}  // namespace hyfft::ptx
