#include "framework/setup/argument_checker.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <hyfft/pme_solver.hpp>

#include "base/fail.hpp"
#include "framework/setup/field_state.hpp"
#include "framework/setup/layouts.hpp"
#include "kernels/cuda/gpu_memory.hpp"
#include "kernels/pme/influence.hpp"

namespace hyfft {
namespace {

void* pointer_at(const detail::Pointers& pointers, std::size_t index) {
  if (pointers.list == nullptr) return const_cast<void*>(pointers.lone);
  void* pointer = nullptr;  // copied, since the list holds pointers of some other type
  std::memcpy(static_cast<void*>(&pointer),
              static_cast<const std::byte*>(pointers.list) + index * sizeof pointer, sizeof pointer);
  return pointer;
}

bool ranges_meet(const void* a, Index a_bytes, const void* b, Index b_bytes) {
  const auto distance =
      static_cast<Index>(reinterpret_cast<std::uintptr_t>(b) - reinterpret_cast<std::uintptr_t>(a));
  return -b_bytes < distance && distance < a_bytes;
}

bool is_same_layout(const Layout& a, const Layout& b) { return is_same_box(a, b) && a.strides == b.strides; }

bool suits(const detail::Field& field, const LocalArrays& arrays) {
  const LocalArrays& made = field.state().arrays;
  return made.element == arrays.element && made.batch == arrays.batch &&
         std::ranges::equal(made.layouts, arrays.layouts, is_same_layout) &&
         (made.batch == 1 ||
          std::ranges::equal(made.layouts, arrays.layouts, {}, &Layout::batch_stride, &Layout::batch_stride));
}

}  // namespace

bool is_memory_of(const Part& part, const void* pointer) {
  return part.can_hold(pointer) &&
         (part.device().kind == Device::Kind::cuda || !cuda::is_gpu_memory(pointer));
}

void require_multipliers(const Placement& placement) {
  if (placement.multipliers.empty())
    fail("this plan does not convolve; list its multipliers in Problem::multipliers");
}

void require_size(const detail::ArraySize& size, Element element, Index bytes, const char* name) {
  if (size.real_bytes == 0 || bytes == 0) return;
  if (size.real_bytes != size_of(real_of(element))) {
    fail("the {} array has reals of {} bytes, but must hold {}, whose reals have {}", name, size.real_bytes,
         name_of(element), size_of(real_of(element)));
  }
  if (size.bytes < bytes)
    fail("the {} array has {} bytes, but needs {}; check its shape against the layouts", name, size.bytes,
         bytes);
}

ArgumentChecker::ArgumentChecker(const Placement& placement, const Parts& parts)
    : placement_(placement),
      parts_(parts),
      inputs_(parts.size()),
      outputs_(parts.size() * std::max<std::size_t>(placement.multipliers.size(), 1)),
      multipliers_(parts.size() * placement.multipliers.size()),
      shares_(parts.size()),
      streams_(parts.size()) {
  const auto measure = [&](const LocalArrays& arrays) {
    std::vector<Index>& bytes = bytes_[&arrays];
    for (const auto& part : parts) bytes.push_back(arrays.bytes_on(part->number()));
  };
  measure(placement.field);
  measure(placement.spectrum);
  std::ranges::for_each(placement.multipliers, measure);
}

void ArgumentChecker::take_scratch(const std::vector<void*>& memory, Index bytes,
                                   const engine::Engine& engine) {
  constexpr Index alignment = 256;
  if (memory.size() != parts_.size())
    fail("the scratch has {} pointers, but the plan has {} parts here; give one for each of plan.devices()",
         memory.size(), parts_.size());
  std::vector<std::pair<const void*, Index>> used;
  for (const auto& part : parts_) {
    const int number = part->number();
    const void* pointer = memory[number];
    if (engine.scratch_bytes(number) == 0) continue;
    if (bytes < engine.scratch_bytes(number))
      fail("the scratch has {} bytes, but part {} needs {}; see plan.footprint()", bytes, number,
           engine.scratch_bytes(number));
    const Part::Scope scope(*part);
    if (pointer == nullptr || reinterpret_cast<Index>(pointer) % alignment != 0 ||
        !is_memory_of(*part, pointer))
      fail("scratch {} is not memory of {} that is aligned to {} bytes", number, name_of(part->device()),
           alignment);
    for (int other = 0; other < number; ++other) {
      if (engine.scratch_bytes(other) > 0 && ranges_meet(pointer, bytes, memory[other], bytes))
        fail("the scratch of parts {} and {} overlaps; they work at one time, so each needs its own", other,
             number);
    }
    used.emplace_back(pointer, engine.scratch_bytes(number));
  }
  scratch_ = std::move(used);
}

engine::Call ArgumentChecker::check(Side input, const detail::Pointers& inputs,
                                    const detail::Pointers& outputs, const detail::Pointers* streams) {
  const List from = list(placement_[input], inputs_);
  const List to = list(placement_[other(input)], outputs_);
  take_arrays(inputs, from);
  take_arrays(outputs, to);
  check_sharing(from, to, placement_.task.in_place);
  return make_call(streams);
}

engine::Call ArgumentChecker::check(const detail::Pointers& inputs, const detail::Product* products,
                                    std::size_t count, const detail::Pointers* streams) {
  require_multipliers(placement_);
  if (count != placement_.multipliers.size()) {
    fail("the call has {} multipliers, but Problem::multipliers has {}; give one, and an output, for each",
         count, placement_.multipliers.size());
  }
  take_arrays(inputs, list(placement_.field, inputs_));
  std::size_t number = 0;
  try {
    for (number = 0; number < count; ++number) take_product(products[number], number);
    for (number = 0; number < count; ++number) check_product_sharing(number);
  } catch (const Error& error) {
    fail("for output {} of the convolution, {}", number, error.what());
  }
  return make_call(streams);
}

void ArgumentChecker::take_multiplier(const detail::Pointers& multiplier) {
  has_table_ = false;
  take_arrays(multiplier, list(placement_.multipliers.front(), multipliers_));
  has_table_ = true;
}

engine::Call ArgumentChecker::check(const detail::Pointers& charge, const detail::Pointers& potential,
                                    const Ewald& ewald, const detail::Pointers* shares,
                                    const detail::Pointers* streams) {
  if (placement_.spline_order == 0 && !has_table_)
    fail("this solver has no multiplier yet; call solver.use_multiplier first");
  take_arrays(charge, list(placement_.field, inputs_));
  take_arrays(potential, list(placement_.field, outputs_));
  check_product_sharing(0);
  return check(ewald, shares, streams);
}

engine::Call ArgumentChecker::check(const Ewald& ewald, const detail::Pointers* shares,
                                    const detail::Pointers* streams) {
  pme::check_ewald(ewald, placement_.field.size, placement_.field.element, placement_.interaction);
  if (shares != nullptr) take_shares(*shares);
  engine::Call call = make_call(streams);
  call.sums = shares_;
  return call;
}

void ArgumentChecker::take_shares(const detail::Pointers& shares) {
  if (shares.count != parts_.size()) {
    fail(
        "the call has {} shares of the sums, but the solver has {} parts here; give one for each of "
        "solver.devices()",
        shares.count, parts_.size());
  }
  const std::array lists{list(placement_.field, inputs_), list(placement_.field, outputs_),
                         list(placement_.multipliers.front(), multipliers_)};
  for (const auto& part : parts_) {
    const int number = part->number();
    const void* pointer = shares_[number] = pointer_at(shares, number);
    const Part::Scope scope(*part);
    if (pointer == nullptr || reinterpret_cast<Index>(pointer) % Index{alignof(PmeSums)} != 0 ||
        !is_memory_of(*part, pointer))
      fail("share {} of the sums is not a PmeSums in the memory of {}", number, name_of(part->device()));
    for (int other = 0; other < std::ssize(parts_); ++other) {
      if (other < number && ranges_meet(pointer, sizeof(PmeSums), shares_[other], sizeof(PmeSums)))
        fail("shares {} and {} of the sums overlap; each part needs its own", other, number);
      for (const List& arrays : lists) {
        if (arrays.reaches(other, pointer, sizeof(PmeSums)))
          fail("share {} of the sums overlaps a {} array; use separate address ranges", number,
               arrays.arrays.name);
      }
    }
  }
}

ArgumentChecker::List ArgumentChecker::list(const LocalArrays& arrays, std::vector<void*>& all,
                                            std::size_t number) const {
  return {arrays, std::span(all).subspan(number * parts_.size(), parts_.size()), bytes_.at(&arrays)};
}

void ArgumentChecker::take_product(const detail::Product& product, std::size_t number) {
  const LocalArrays& table = placement_.multipliers[number];
  if (product.element != table.element) {
    fail("the multiplier holds {}, but Problem::multipliers asks for {}", name_of(product.element),
         name_of(table.element));
  }
  take_arrays(product.multiplier, list(table, multipliers_, number));
  take_arrays(product.output, list(placement_.field, outputs_, number));
}

std::span<const Stream> ArgumentChecker::take_streams(const detail::Pointers* streams) {
  const std::size_t named = parts_.size() - placement_.helpers;
  if (streams != nullptr && streams->count != parts_.size() && streams->count != named) {
    fail("the call has {} streams, but the plan has {} parts here; give one for each of plan.devices(){}",
         streams->count, parts_.size(),
         named == parts_.size() ? "" : fmt::format(", or for the first {}, which the layouts name", named));
  }
  std::ranges::fill(streams_, nullptr);
  for (std::size_t part = 0; part < (streams == nullptr ? named : streams->count); ++part) {
    if (streams != nullptr) streams_[part] = static_cast<Stream>(pointer_at(*streams, part));
    if (parts_[part]->can_follow(streams_[part])) continue;
    fail(
        "stream {} cannot take the work of {}: it belongs to another GPU, or to another CUDA context than "
        "the one that the plan was made in (stream 0 is the current context's); make the plan in the "
        "context that calls it",
        part, name_of(parts_[part]->device()));
  }
  return streams_;
}

engine::Call ArgumentChecker::make_call(const detail::Pointers* streams) {
  return {inputs_, outputs_, take_streams(streams), streams == nullptr, multipliers_};
}

void ArgumentChecker::take_arrays(const detail::Pointers& given, const List& list) const {
  const auto& [arrays, by_part, bytes] = list;
  const char* name = arrays.name;
  if (given.count != arrays.layouts.size()) {
    fail("the call has {0} {1} arrays, but the plan has {2} {1} layouts here; give one pointer for each",
         given.count, name, arrays.layouts.size());
  }
  if (given.field != nullptr && !suits(*given.field, arrays)) {
    fail("the {0} was made for other layouts than this plan's, or another type; make it with plan.make_{0}()",
         name);
  }
  std::ranges::fill(by_part, nullptr);
  for (std::size_t i = 0; i < given.count; ++i) {
    if (arrays.layouts[i].box.volume() == 0) continue;
    const Part& part = *parts_[arrays.parts[i]];
    by_part[part.number()] = pointer_at(given, i);
    const void* pointer = by_part[part.number()];
    if (pointer == nullptr) fail("{} array {} is null, but its box is not empty", name, i);
    require_size(given.size, arrays.element, bytes[part.number()], name);
    // A GPU loads a complex number as one word.
    const Index alignment =
        size_of(part.device().kind == Device::Kind::cuda ? arrays.element : real_of(arrays.element));
    if (reinterpret_cast<Index>(pointer) % alignment != 0) {
      fail("{} array {} is not aligned to {} bytes, as its elements must be", name, i, alignment);
    }
    const Part::Scope scope(part);
    if (!is_memory_of(part, pointer)) {
      fail("{} array {} is not in the memory of {}, where its layout puts it", name, i,
           name_of(part.device()));
    }
    if (overlaps_scratch(pointer, bytes[part.number()]))
      fail(
          "{} array {} overlaps the plan's scratch; give plan.use_scratch memory that no array of a call has",
          name, i);
  }
}

bool ArgumentChecker::overlaps_scratch(const void* array, Index bytes) const {
  return std::ranges::any_of(
      scratch_, [&](const auto& used) { return ranges_meet(array, bytes, used.first, used.second); });
}

void ArgumentChecker::check_sharing(const List& input, const List& output, bool in_place) const {
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    const void* read = input.by_part[part];
    const void* written = output.by_part[part];
    if (in_place && read != nullptr && written != nullptr && read != written)
      fail("the plan is in place, but part {} has two different arrays; pass the same address twice", part);
  }
  check_apart(output, output);
  if (in_place || placement_.task.overwrite_input) check_apart(input, input);
  if (in_place) check_apart(input, output);
  const bool can_be_in_place =
      placement_.operation == Operation::transform || placement_.operation == Operation::solve;
  if (const auto parts = in_place ? std::nullopt : find_overlap(input, output)) {
    fail("the input of part {} overlaps the output of part {}; use separate address ranges{}", parts->first,
         parts->second,
         can_be_in_place && !placement_.task.in_place ? ", or set the problem's in_place" : "");
  }
}

void ArgumentChecker::check_product_sharing(std::size_t number) {
  const List input = list(placement_.field, inputs_);
  const List table = list(placement_.multipliers[number], multipliers_, number);
  const List output = list(placement_.field, outputs_, number);
  check_sharing(input, output, placement_.task.in_place && number == 0);
  if (placement_.task.overwrite_input && find_overlap(table, input))
    fail("the multiplier overlaps the input, which may be overwritten; use separate address ranges");
  for (std::size_t i = 0; i < placement_.multipliers.size(); ++i) {
    const List other = list(placement_.field, outputs_, i);
    if (find_overlap(table, other)) fail("the multiplier overlaps output {}; use separate address ranges", i);
    if (i < number && find_overlap(output, other))
      fail("the field overlaps output {}; use separate address ranges", i);
  }
}

void ArgumentChecker::check_apart(const List& a, const List& b) {
  const auto parts = static_cast<int>(a.by_part.size());
  for (int i = 0; i < parts && parts > 1; ++i) {
    const Index bytes = a.bytes[i];
    for (int j = &a == &b ? i + 1 : 0; j < parts && bytes > 0; ++j) {
      if (i == j || !b.reaches(j, a.by_part[i], bytes) || !share_memory(a.placed(i), b.placed(j))) continue;
      fail(
          "the {} array of part {} overlaps the {} array of part {}; the call may write both, so each needs "
          "its own memory",
          a.arrays.name, i, b.arrays.name, j);
    }
  }
}

std::optional<std::pair<int, int>> ArgumentChecker::find_overlap(const List& a, const List& b) {
  for (int i = 0; i < std::ssize(a.by_part); ++i) {
    const Index bytes = a.bytes[i];
    for (int j = 0; j < std::ssize(b.by_part) && a.by_part[i] != nullptr; ++j) {
      if (b.reaches(j, a.by_part[i], bytes)) return std::pair(i, j);
    }
  }
  return std::nullopt;
}

bool ArgumentChecker::List::reaches(int part, const void* memory, Index length) const {
  return by_part[part] != nullptr && ranges_meet(by_part[part], bytes[part], memory, length);
}

Placed ArgumentChecker::List::placed(int part) const {
  const Layout& layout = arrays.layouts[std::ranges::find(arrays.parts, part) - arrays.parts.begin()];
  return {by_part[part], layout, arrays.batch, size_of(arrays.element)};
}

}  // namespace hyfft
