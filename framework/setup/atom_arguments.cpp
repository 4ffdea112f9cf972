#include "framework/setup/atom_arguments.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/fail.hpp"
#include "comm/topology/memory_check.hpp"
#include "framework/setup/argument_checker.hpp"
#include "framework/setup/layouts.hpp"
#include "kernels/device/devices.hpp"
#include "kernels/pme/bins.hpp"

namespace hyfft {
namespace {

constexpr std::size_t inputs_per_box = 2;
constexpr std::size_t outputs_per_box = 3;

/// The list holds structs whose pointers have a type.
template <class Untyped>
Untyped struct_at(const detail::Structs& list, std::size_t index) {
  Untyped value;
  std::memcpy(static_cast<void*>(&value), static_cast<const std::byte*>(list.first) + index * sizeof value,
              sizeof value);
  return value;
}

detail::ArraySize size_at(const detail::Structs& list, std::size_t index) {
  return list.sizes == nullptr ? detail::ArraySize{} : list.sizes[index];
}

template <class T>
Vectors<const void> with_defaults(Vectors<T>& array) {
  if (array.stride == 0) array.stride = Vectors<T>().stride;
  if (array.component_stride == 0) array.component_stride = 1;
  return {array.data, array.stride, array.component_stride};
}

template <class T>
Vectors<const void> with_defaults(Scalars<T>& array) {
  if (array.stride == 0) array.stride = 1;
  return {array.data, array.stride, 1};
}

AtomFault look_at(AtomFault& fault) { return std::atomic_ref(fault).load(std::memory_order_relaxed); }

}  // namespace

AtomArguments::AtomArguments(const detail::PlanOutline& plan)
    : resources_(plan.resources), element_(plan.placement.task.element), operands_(resources_->parts.size()) {
  std::vector<MemoryRequest> requests;
  for (const Layout& layout : plan.placement.field.layouts) {
    const Part* part = resources_->parts[meshes_.size()].get();
    const MeshShape& mesh = meshes_.emplace_back(plan.placement.mesh(layout.box));
    if (layout.box.volume() > 0) requests.push_back({part, Memory::device, pme::count_bin_bytes(mesh)});
  }
  require_room_for_all(resources_->communicator, requests);
  for (const auto& [part, kind, bytes] : requests) {
    const Part::Scope scope(*part);
    const Address bins = memory_.emplace_back(part->allocate(bytes, kind))->address();
    run_privately(*part->make_transfer(bytes), {.stores = {bins}});
    const Address faults =
        memory_.emplace_back(part->allocate(sizeof(AtomFaults), Memory::pinned))->address();
    operands_[part->number()] = {.bins = bins.pointer, .faults = new (faults.pointer) AtomFaults};
    bytes_ = std::max(bytes_, bytes);
  }
  bytes_ = std::ranges::max(resources_->communicator.gather_values(bytes_));
  outputs_.reserve(outputs_per_box * meshes_.size());
}

std::span<const AtomOperands> AtomArguments::check(const detail::Structs& atoms,
                                                   const detail::Structs& forces) {
  for (const auto& [list, name] : {std::pair(&atoms, "atoms"), std::pair(&forces, "forces")}) {
    if (list->count != meshes_.size() || (list->first == nullptr && list->count > 0))
      fail("the call has {} sets of {}, but there are {} boxes here; give one for each",
           list->first == nullptr ? 0 : list->count, name, meshes_.size());
  }
  outputs_.clear();
  for (std::size_t box = 0; box < meshes_.size(); ++box) {
    const Part::Scope scope(*resources_->parts[box]);
    take_atoms(box, atoms);
    take_forces(box, forces);
  }
  check_outputs_apart();
  return operands_;
}

void AtomArguments::take_atoms(std::size_t box, const detail::Structs& list) {
  Atoms<void>& atoms = operands_[box].atoms = struct_at<Atoms<void>>(list, box);
  const MeshShape& mesh = meshes_[box];
  if (atoms.count < 0 || atoms.count > mesh.most_atoms) {
    fail("box {} has {} atoms, but AtomsProblem::most_atoms is {}; make a Pme with room for more", box,
         atoms.count, mesh.most_atoms);
  }
  if (atoms.count == 0) return;
  if (mesh.owned.volume() == 0)
    fail("box {} is empty, but has {} atoms; give them to other boxes", box, atoms.count);
  place(box, "positions", with_defaults(atoms.positions), atoms.count, 3, element_,
        size_at(list, inputs_per_box * box));
  place(box, "charges", with_defaults(atoms.charges), atoms.count, 1, element_,
        size_at(list, inputs_per_box * box + 1));
}

void AtomArguments::take_forces(std::size_t box, const detail::Structs& list) {
  Forces<void>& forces = operands_[box].forces = struct_at<Forces<void>>(list, box);
  const Index count = operands_[box].atoms.count;
  std::size_t number = outputs_per_box * box;
  const auto take = [&](const char* name, const Vectors<const void>& array, Index components,
                        Element element) {
    const detail::ArraySize size = size_at(list, number++);
    if ((array.data == nullptr && size.real_bytes == 0) || count == 0) return;
    const Placed placed = place(box, name, array, count, components, element, size);
    if (components > 1 && array.stride < 3 * array.component_stride &&
        array.component_stride < count * array.stride && count > 1) {
      fail(
          "the {} of box {} have the strides {} and {}, by which neither the atoms nor the components lie "
          "apart",
          name, box, array.stride, array.component_stride);
    }
    outputs_.push_back({placed, name, box});
  };
  take("forces", with_defaults(forces.reals), 3, element_);
  take("fixed-point forces", with_defaults(forces.fixed_point), 3, Element::real64);  // of the same size
  take("potentials", with_defaults(forces.potentials), 1, element_);
  if (forces.fixed_point_scale == 0) forces.fixed_point_scale = Forces<void>().fixed_point_scale;
  if (!std::isfinite(forces.fixed_point_scale))
    fail("Forces::fixed_point_scale is {} for box {}, but it must be finite", forces.fixed_point_scale, box);
}

Placed AtomArguments::place(std::size_t box, const char* name, const Vectors<const void>& array, Index count,
                            Index components, Element element, const detail::ArraySize& size) const {
  const Index element_bytes = size_of(element);
  const Part& part = *resources_->parts[box];
  if (array.data == nullptr) fail("the {} of box {} are null, but it has {} atoms", name, box, count);
  for (const Index stride : {array.stride, array.component_stride}) {
    if (stride < 0 || stride > max_axis)
      fail("the {} of box {} have a stride of {}, but strides are positive and below 2^31", name, box,
           stride);
  }
  if (reinterpret_cast<Index>(array.data) % element_bytes != 0)
    fail("the {} of box {} are not aligned to {} bytes, as their elements must be", name, box, element_bytes);
  const Index last = (count - 1) * array.stride + (components - 1) * array.component_stride;
  require_size(size, element, (last + 1) * element_bytes, name);
  if (!is_memory_of(part, array.data))
    fail("the {} of box {} are not in the memory of {}, which is its device", name, box,
         name_of(part.device()));
  return {
      .pointer = array.data,
      .layout = {.box = {{}, {1, count, components}}, .strides = {1, array.stride, array.component_stride}},
      .element_bytes = element_bytes};
}

// Outputs may overlap the inputs, since all atoms have been sorted before the first force is stored.
void AtomArguments::check_outputs_apart() const {
  for (auto a = outputs_.begin(); a != outputs_.end(); ++a) {
    for (auto b = outputs_.begin(); b != a; ++b) {
      if (share_memory(a->placed, b->placed)) {
        fail("the {} of box {} overlap the {} of box {}; each needs its own memory", a->name, a->box, b->name,
             b->box);
      }
    }
  }
}

bool AtomArguments::has_fault() const {
  return std::ranges::any_of(operands_, [](const AtomOperands& operands) {
    return operands.faults != nullptr && (look_at(operands.faults->of_input).kind != AtomFault::none ||
                                          look_at(operands.faults->of_result).kind != AtomFault::none);
  });
}

AtomArguments::Fault AtomArguments::take_fault() {
  Fault first;
  for (const auto which : {&AtomFaults::of_input, &AtomFaults::of_result}) {
    for (std::size_t box = 0; box < meshes_.size(); ++box) {
      if (operands_[box].faults == nullptr) continue;
      const AtomFault fault = std::exchange(operands_[box].faults->*which, {});
      if (fault.kind != AtomFault::none && first.text.empty())
        first = {describe(box, fault), fault.kind == AtomFault::result};
    }
  }
  return first;
}

std::string AtomArguments::describe(std::size_t box, AtomFault fault) const {
  const std::string atom = fmt::format("atom {} of box {}", fault.atom, box);
  switch (fault.kind) {
    case AtomFault::position: return fmt::format("{} has a position that is not finite", atom);
    case AtomFault::charge: return fmt::format("{} has a charge that is not finite", atom);
    case AtomFault::stray:
      return fmt::format(
          "{} has strayed from {} by more than AtomsProblem::stray, which is {}; raise that, or give the "
          "atom to the box that it is in",
          atom, planner::to_string(meshes_[box].owned), meshes_[box].stray);
    case AtomFault::fixed_point:
      return fmt::format("the force on {} overflows in fixed point; lower Forces::fixed_point_scale", atom);
    default:
      return fmt::format(
          "the force on {} is not finite: it overflows in {}{}; use units that keep charges and lengths "
          "nearer 1",
          atom, name_of(meshes_[box].element),
          resources_->communicator.size() > 1 ? ", unless another rank has a bad atom" : "");
  }
}

}  // namespace hyfft
