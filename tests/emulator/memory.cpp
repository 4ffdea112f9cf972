// The instructions that touch memory or wait.
#include <algorithm>
#include <cstdint>
#include <cstring>

#include "tests/emulator/emulator.hpp"
#include "tests/emulator/machine.hpp"

namespace hyfft::test::emulator {
namespace {

constexpr std::size_t most_dimensions = 4;

struct TensorMap {
  const std::byte* start;
  Index word_bytes;
  std::array<Index, most_dimensions> extents;
  std::array<Index, most_dimensions> strides;
  std::array<Index, most_dimensions> box;
};
static_assert(sizeof(TensorMap) <= 128);

/// A shared address has a block of the cluster in its upper bits, plus one, or else means the warp's own.
Block& owner_of(Warp& warp, Word address) {
  const std::size_t number = static_cast<std::uint32_t>(address) >> 24U;
  require(number <= warp.block->cluster.size(), "an access goes to a block outside the cluster");
  return number == 0 ? *warp.block : warp.block->cluster[number - 1];
}

Word within_block(Word address) { return address & 0xffffffU; }

std::byte* in_shared(Warp& warp, Word address, Index bytes) {
  std::vector<std::byte>& shared = owner_of(warp, address).shared;
  require(within_block(address) + bytes <= shared.size(), "an access lies outside shared memory");
  return shared.data() + within_block(address);
}

template <class T = std::byte>
T* in_global(Word address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// The operands of a load are its values, its base and its offset. A store has the values last.
template <bool Stores>
void move_values(const Instruction& instruction, Warp& warp, unsigned mask, std::size_t count) {
  const Index word_bytes = instruction.word_bytes;
  const auto bytes = static_cast<Index>(count) * word_bytes;
  const Register& bases = warp.at(instruction, Stores ? 0 : count);
  const Word offset = warp.at(instruction, Stores ? 1 : count + 1)[0];
  std::array<std::byte*, lanes> places{};
  std::size_t touched = 0;
  for_each_lane(mask, [&](int lane) {
    const Word address = bases[lane] + offset;
    require((address & static_cast<Word>(bytes - 1)) == 0, "an access is misaligned");
    places[touched++] = instruction.is_shared ? in_shared(warp, address, bytes) : in_global(address);
  });
  if (instruction.is_data && !instruction.is_shared && observe_request)
    observe_request(std::span(places).first(touched), bytes);
  for (std::size_t i = 0; i < count; ++i) {
    Register& values = warp.at(instruction, Stores ? i + 2 : i);
    for_each_lane(mask, [&, place = places.begin()](int lane) mutable {
      if (!Stores) values[lane] = 0;
      const std::array<void*, 2> ends{&values[lane], *place++ + i * word_bytes};
      word_bytes == 4 ? std::memcpy(ends[Stores], ends[!Stores], 4)
                      : std::memcpy(ends[Stores], ends[!Stores], 8);
    });
  }
}

template <bool Stores>
bool load_or_store(const Instruction& instruction, Warp& warp, unsigned mask) {
  move_values<Stores>(instruction, warp, mask, instruction.operands.size() - 2);
  return true;
}

void count_bytes(Warp& warp, Word barrier, Index bytes) {
  std::map<Word, Index>& expected = owner_of(warp, barrier).expected;
  const auto found = expected.find(within_block(barrier));
  require(found != expected.end() && found->second >= bytes, "a barrier gets bytes that it does not expect");
  found->second -= bytes;
}

bool store_asynchronously(const Instruction& instruction, Warp& warp, unsigned mask) {
  move_values<true>(instruction, warp, mask, 2);
  for_each_lane(mask, [&](int lane) {
    const Word barrier = warp.at(instruction, 4)[lane];
    require(&owner_of(warp, barrier) == &owner_of(warp, warp.at(instruction, 0)[lane]),
            "a store and its barrier are in different blocks");
    count_bytes(warp, barrier, 2 * Index{instruction.word_bytes});
  });
  return true;
}

bool copy_bytes(const Instruction& instruction, Warp& warp, unsigned mask) {
  for_each_lane(mask, [&](int lane) {
    const Word to = warp.at(instruction, 0)[lane];
    const Word from = warp.at(instruction, 1)[lane];
    const Word bytes = warp.at(instruction, 2)[lane];
    require((to | from | bytes) % 16 == 0, "a copy is misaligned");
    std::memcpy(in_shared(warp, to, static_cast<Index>(bytes)), in_global(from), bytes);
    count_bytes(warp, warp.at(instruction, 3)[lane], static_cast<Index>(bytes));
  });
  return true;
}

// What lies outside the tensor is copied as zeros.
bool copy_box(const Instruction& instruction, Warp& warp, unsigned mask) {
  const std::size_t rank = instruction.opcode[std::strlen("cp.async.bulk.tensor.")] - '0';
  for_each_lane(mask, [&](int lane) {
    const Word to = warp.at(instruction, 0)[lane];
    const TensorMap& map = *in_global<const TensorMap>(warp.at(instruction, 1)[lane]);
    const auto corner = [&](std::size_t i) -> Index {
      return i < rank ? static_cast<std::int32_t>(warp.at(instruction, 2 + i)[lane]) : 0;
    };
    require(to % 128 == 0 && corner(0) * map.word_bytes % 16 == 0, "a box is misaligned");
    const Index words = map.box[0] * map.box[1] * map.box[2] * map.box[3];
    std::byte* place = in_shared(warp, to, words * map.word_bytes);
    for (Index word = 0; word < words; ++word, place += map.word_bytes) {
      Index offset = 0;
      bool is_inside = true;
      for (Index left = word, i = 0; i < Index{most_dimensions}; left /= map.box[i++]) {
        const Index index = corner(i) + left % map.box[i];
        is_inside = is_inside && index >= 0 && index < map.extents[i];
        offset += index * map.strides[i];
      }
      is_inside ? std::memcpy(place, map.start + offset, map.word_bytes)
                : std::memset(place, 0, map.word_bytes);
    }
    count_bytes(warp, warp.at(instruction, 2 + rank)[lane], words * map.word_bytes);
  });
  return true;
}

bool expect_bytes(const Instruction& instruction, Warp& warp, unsigned mask) {
  for_each_lane(mask, [&](int lane) {
    const Word barrier = warp.at(instruction, 1)[lane];
    std::memset(in_shared(warp, barrier, sizeof(Word)), 0xff, sizeof(Word));
    require(warp.block->expected.emplace(barrier, warp.at(instruction, 2)[lane]).second,
            "a barrier is set up twice");
  });
  return true;
}

bool try_barrier(const Instruction& instruction, Warp& warp, unsigned mask) {
  for_each_lane(mask, [&](int lane) {
    const auto found = warp.block->expected.find(warp.at(instruction, 1)[lane]);
    require(found != warp.block->expected.end(), "a thread waits for a barrier that is not set up");
    warp.at(instruction, 0)[lane] = found->second == 0 ? 1 : 0;
  });
  return true;
}

bool synchronize_block(const Instruction& /*instruction*/, Warp& warp, unsigned mask) {
  require(mask == ~0U, "some lanes miss a barrier");
  if (!warp.is_at_barrier) ++warp.block_barriers;
  warp.is_at_barrier = std::ranges::any_of(
      warp.block->warps, [&](const Warp& other) { return other.block_barriers < warp.block_barriers; });
  return !warp.is_at_barrier;
}

bool arrive_in_cluster(const Instruction& /*instruction*/, Warp& warp, unsigned mask) {
  require(mask == ~0U, "some lanes miss a barrier");
  ++warp.cluster_barriers;
  return true;
}

bool await_cluster(const Instruction& /*instruction*/, Warp& warp, unsigned /*mask*/) {
  return std::ranges::all_of(warp.block->cluster, [&](const Block& block) {
    return std::ranges::all_of(
        block.warps, [&](const Warp& other) { return other.cluster_barriers >= warp.cluster_barriers; });
  });
}

template <bool Returns>
bool count_up(const Instruction& instruction, Warp& warp, unsigned mask) {
  for_each_lane(mask, [&](int lane) {
    const std::uint32_t before = (*in_global<std::uint32_t>(warp.at(instruction, Returns ? 1 : 0)[lane]))++;
    if (Returns) warp.at(instruction, 0)[lane] = before;
  });
  return true;
}

bool do_nothing(const Instruction& /*instruction*/, Warp& /*warp*/, unsigned /*mask*/) { return true; }

}  // namespace

Handler find_access(Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  const auto has = [&](const char* part) { return opcode.find(part) != std::string::npos; };
  instruction.word_bytes = opcode.ends_with("32") ? 4 : 8;
  instruction.is_shared = has(".shared");
  instruction.is_data = !has(".param") && !has(".nc");
  static const std::vector<std::pair<std::string, Handler>> by_start{
      {"st.async", store_asynchronously},
      {"st.", load_or_store<true>},
      {"ld.", load_or_store<false>},
      {"cp.async.bulk.tensor", copy_box},
      {"cp.async.bulk.shared", copy_bytes},
      {"mbarrier.arrive.expect_tx", expect_bytes},
      {"mbarrier.try_wait", try_barrier},
      {"bar.sync", synchronize_block},
      {"bar.warp.sync", do_nothing},  // of one lane
      {"barrier.cluster.arrive", arrive_in_cluster},
      {"barrier.cluster.wait", await_cluster},
      {"atom.global.add", count_up<true>},
      {"red.release.gpu.global.add", count_up<false>},
      {"mbarrier.init", do_nothing},
      {"fence.", do_nothing},
      {"prefetch.", do_nothing},
      {"createpolicy.", do_nothing},
      {"griddepcontrol.", do_nothing}};
  const auto found =
      std::ranges::find_if(by_start, [&](const auto& entry) { return opcode.starts_with(entry.first); });
  return found == by_start.end() ? nullptr : found->second;
}

void encode_tensor_map(void* map, const void* start, Index word_bytes, std::span<const Index> extents,
                       std::span<const Index> strides, std::span<const Index> box) {
  TensorMap tensor{
      static_cast<const std::byte*>(start), word_bytes, {1, 1, 1, 1}, {word_bytes}, {1, 1, 1, 1}};
  std::ranges::copy(extents, tensor.extents.begin());
  std::ranges::copy(strides, tensor.strides.begin() + 1);
  std::ranges::copy(box, tensor.box.begin());
  require(reinterpret_cast<std::uintptr_t>(start) % 16 == 0 && box[0] * word_bytes % 16 == 0 &&
              std::ranges::all_of(strides, [](Index stride) { return stride % 16 == 0; }),
          "a tensor is misaligned");
  require(std::ranges::max(box) <= 256 && std::ranges::max(extents) <= Index{1} << 32,
          "a tensor or its box is too large");
  std::memcpy(map, &tensor, sizeof tensor);
}

}  // namespace hyfft::test::emulator
