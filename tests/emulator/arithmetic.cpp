// The instructions that touch only registers.
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <unordered_map>

#include "tests/emulator/machine.hpp"

namespace hyfft::test::emulator {
namespace {

using S32 = std::int32_t;
using U32 = std::uint32_t;
using S64 = std::int64_t;
using Table = std::unordered_map<std::string, Handler>;

template <class T>
T from_word(Word word) {
  if constexpr (sizeof(T) == sizeof(Word)) {
    return std::bit_cast<T>(word);
  } else {
    return std::bit_cast<T>(static_cast<U32>(word));
  }
}

template <class T>
Word to_word(T value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? 1 : 0;
  } else {
    return std::bit_cast<std::conditional_t<sizeof(T) == sizeof(Word), Word, U32>>(value);
  }
}

/// `Operation` is a lambda, whose parameters say how the operands are read.
template <class Operation, class Result, class... Arguments>
Handler handler_for(Result (Operation::* /*call*/)(Arguments...) const) {
  return [](const Instruction& instruction, Warp& warp, unsigned mask) {
    [&]<std::size_t... Number>(std::index_sequence<Number...>) {
      Word* result = warp.at(instruction, 0).data();
      const std::array<const Word*, sizeof...(Number)> inputs{warp.at(instruction, Number + 1).data()...};
      for_each_lane(mask, [&](int lane) {
        result[lane] = to_word(Operation()(from_word<Arguments>(inputs[Number][lane])...));
      });
    }(std::index_sequence_for<Arguments...>());
    return true;
  };
}

template <class Operation>
Handler of(Operation /*operation*/) {
  return handler_for(&Operation::operator());
}

template <class Real>
void add_reals(Table& table, const std::string& type) {
  table["add.rn" + type] = of([](Real a, Real b) { return a + b; });
  table["sub.rn" + type] = of([](Real a, Real b) { return a - b; });
  table["mul.rn" + type] = of([](Real a, Real b) { return a * b; });
  table["fma.rn" + type] = of([](Real a, Real b, Real c) { return std::fma(a, b, c); });
  table["neg" + type] = of([](Real a) { return -a; });
  table["rcp.rn" + type] = table["rcp.approx.ftz" + type] = of([](Real a) { return 1 / a; });
  table["ex2.approx.ftz" + type] = of([](Real a) { return std::exp2(a); });
  table["setp.gt" + type] = of([](Real a, Real b) { return a > b; });
  table["setp.eq" + type] = of([](Real a, Real b) { return a == b; });
  table["cvt.rni" + type + type] = of([](Real a) { return std::rint(a); });
  table["cvt.rni.s32" + type] =
      of([](Real a) { return std::abs(a) < 2e9 ? static_cast<S32>(std::rint(a)) : 0; });
  table["cvt.rn" + type + ".s32"] = of([](S32 a) { return static_cast<Real>(a); });
}

bool shuffle(const Instruction& instruction, Warp& warp, unsigned mask) {
  require(mask == ~0U, "some lanes miss a shuffle");
  for (int lane = 0; lane < lanes; ++lane)
    warp.at(instruction, 0)[lane] = warp.at(instruction, 1)[lane ^ warp.at(instruction, 2)[lane]];
  return true;
}

bool unpack(const Instruction& instruction, Warp& warp, unsigned mask) {
  for_each_lane(mask, [&](int lane) {
    warp.at(instruction, 0)[lane] = static_cast<U32>(warp.at(instruction, 2)[lane]);
    warp.at(instruction, 1)[lane] = warp.at(instruction, 2)[lane] >> 32U;
  });
  return true;
}

Table make_table() {
  Table table{
      {"add.s32", of([](U32 a, U32 b) { return a + b; })},
      {"add.s64", of([](Word a, Word b) { return a + b; })},
      {"mul.lo.s32", of([](U32 a, U32 b) { return a * b; })},
      {"mul.hi.u32", of([](U32 a, U32 b) { return Word{a} * b >> 32U; })},
      {"mad.lo.s32", of([](U32 a, U32 b, U32 c) { return a * b + c; })},
      {"mad.lo.s64", of([](Word a, Word b, Word c) { return a * b + c; })},
      {"mad.wide.s32", of([](S32 a, S32 b, Word c) { return static_cast<Word>(S64{a} * b) + c; })},
      {"mad.wide.u32", of([](U32 a, U32 b, Word c) { return Word{a} * b + c; })},
      {"shl.b32", of([](U32 a, U32 b) { return a << b; })},
      {"shl.b64", of([](Word a, U32 b) { return a << b; })},
      {"shr.u32", of([](U32 a, U32 b) { return a >> b; })},
      {"shr.b32", of([](U32 a, U32 b) { return a >> b; })},
      {"shr.b64", of([](Word a, U32 b) { return a >> b; })},
      {"shr.s32", of([](S32 a, U32 b) { return a >> b; })},
      {"shr.s64", of([](S64 a, U32 b) { return a >> b; })},
      {"setp.lt.s32", of([](S32 a, S32 b) { return a < b; })},
      {"setp.lt.u32", of([](U32 a, U32 b) { return a < b; })},
      {"setp.eq.s32", of([](S32 a, S32 b) { return a == b; })},
      {"not.pred", of([](Word a) { return a == 0; })},
      {"cvt.s64.s32", of([](S32 a) { return S64{a}; })},
      {"cvt.u32.u64", of([](U32 a) { return a; })},
      {"cvt.f64.f32", of([](float a) { return double{a}; })},
      {"mapa.shared::cluster.u32", of([](U32 address, U32 block) { return address + ((block + 1) << 24U); })},
      {"shfl.sync.bfly.b32", shuffle}};
  for (const std::string type : {".b32", ".b64", ".f32", ".f64", ".pred"}) {
    table["mov" + type] = of([](Word a) { return a; });
    table["and" + type] = of([](Word a, Word b) { return a & b; });
    table["or" + type] = of([](Word a, Word b) { return a | b; });
    table["selp" + type] = of([](Word a, Word b, Word condition) { return condition != 0 ? a : b; });
  }
  table["cvta.to.global.u64"] = table["cvta.param.u64"] = table["mov.b64"];
  add_reals<float>(table, ".f32");
  add_reals<double>(table, ".f64");
  return table;
}

}  // namespace

Handler find_arithmetic(const Instruction& instruction, bool has_vector_result) {
  static const Table table = make_table();
  if (instruction.opcode == "mov.b64" && instruction.operands.size() == 3)
    return has_vector_result ? unpack : of([](U32 low, U32 high) { return low | Word{high} << 32U; });
  const auto found = table.find(instruction.opcode);
  return found == table.end() ? nullptr : found->second;
}

}  // namespace hyfft::test::emulator
