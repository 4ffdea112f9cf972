#include "framework/engine/program.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "kernels/compose/compose.hpp"

namespace hyfft::engine {

using planner::Buffer;
using planner::Step;

void launch_all(const BarrierLaunches& launches, Queue& queue) {
  static const Operands none;
  for (const auto& launch : launches) queue.launch(*launch, none);
}

Program::Program(planner::Schedule schedule, const Parts& parts, KernelChoice choice)
    : schedule_(std::move(schedule)),
      parts_(parts),
      choice_(std::move(choice)),
      instructions_(schedule_.steps.size()),
      kernels_(parts.size()),
      side_streams_(parts.size()),
      needs_(parts.size()),
      buffers_(parts.size(), std::vector<Address>(schedule_.buffers.size())),
      operations_(parts.size()) {
  lay_out_buffers();
  std::vector barriers = planner::find_barriers(schedule_, static_cast<int>(parts.size()));
  for (int index = 0; index < std::ssize(instructions_); ++index) {
    const Step& step = schedule_.steps[index];
    instructions_[index].step = &step;
    instructions_[index].barriers = std::move(barriers[index]);
    if (!is_own(step.part)) continue;
    prepare(instructions_[index]);
    (step.is_message() ? messages_ : kernels_[step.part]).push_back(index);
    std::vector<int>& streams = side_streams_[step.part];
    if (step.stream != 0 && std::ranges::count(streams, step.stream) == 0) streams.push_back(step.stream);
  }
}

void Program::lay_out_buffers() {
  for (const Buffer& buffer : schedule_.buffers) {
    needs_.resize(std::max<std::size_t>(needs_.size(), buffer.part + 1));
    Index& used =
        buffer.kind == Buffer::Kind::pinned ? needs_[buffer.part].pinned : needs_[buffer.part].device;
    offsets_.push_back(used);
    if (!buffer.is_callers()) used += round_up(buffer.bytes, buffer_alignment);
  }
}

void Program::give_event_to(Instruction& instruction) const {
  const int part = instruction.step->part;
  if (instruction.step->is_message() || instruction.finished || !is_own(part)) return;
  const Part::Scope scope(*parts_[part]);
  instruction.finished = parts_[part]->make_event(false);
}

void Program::prepare(Instruction& instruction) {
  const Step& step = *instruction.step;
  instruction.name = to_string(step);
  instruction.operands.loads.resize(step.loads.size() + step.multipliers.size());
  instruction.operands.stores.resize(step.stores.size());
  for (const int wait : step.waits) give_event_to(instructions_[wait]);
  for (const int signal : instruction.barriers.follows) give_event_to(instructions_[signal]);
  if (step.is_message()) return;
  const Part::Scope scope(*parts_[step.part]);
  instruction.kernel = make_kernel(step);
  needs_[step.part].scratch = std::max(needs_[step.part].scratch, instruction.kernel->scratch_bytes());
}

std::shared_ptr<Kernel> Program::make_kernel(const Step& step) {
  const Part& part = *parts_[step.part];
  if (step.kind == Step::Kind::transfer) {
    return step.transfer.rows == 1 ? part.make_transfer(step.transfer.row_bytes)
                                   : part.make_strided_transfer(step.transfer);
  }
  if (step.phase == planner::Phase::spread) return part.make_spread(schedule_.meshes[step.mesh]);
  if (step.phase == planner::Phase::gather) return part.make_gather(schedule_.meshes[step.mesh]);
  if (!step.has_operation()) return make_copy(step);
  // Chunks of one shape share a kernel. They are on one stream, so it never runs twice at once.
  const StepShape shape = schedule_.shape(step);
  for (const auto& [known, kernel] : operations_[step.part]) {
    if (known == shape) return kernel;
  }
  return operations_[step.part].emplace_back(shape, make_step_kernel(part, shape, choice_)).second;
}

std::shared_ptr<Kernel> Program::make_copy(const Step& step) const {
  const planner::Array& first = schedule_.array_of(step.stores[0]);
  if (step.adds) {
    AddShape shape{first.element, first.strides};
    for (std::size_t i = 0; i < step.loads.size(); ++i)
      shape.terms.push_back({step.stores[i].box, schedule_.array_of(step.loads[i]).strides});
    return parts_[step.part]->make_add(shape);
  }
  CopyShape shape{first.element, step.scale};
  std::vector<Conversion> conversions;
  for (std::size_t i = 0; i < step.loads.size(); ++i) {
    const planner::Array& from = schedule_.array_of(step.loads[i]);
    const planner::Array& to = schedule_.array_of(step.stores[i]);
    shape.boxes.push_back(nest_of(step.loads[i].box, from.strides, to.strides));
    conversions.push_back(conversion_between(from.is_narrow, to.is_narrow));
  }
  return make_copy_kernel(*parts_[step.part], shape, conversions);
}

std::size_t Program::count_operations(int part, int stream) const {
  constexpr std::size_t launch_and_records = 4;
  std::size_t count = 0;
  for (const int index : kernels_[part]) {
    const Step& step = schedule_.steps[index];
    const BarrierKernels& barriers = instructions_[index].barrier_kernels;
    if (step.stream == stream)
      count += step.waits.size() + barriers.signal.size() + barriers.wait.size() + launch_and_records;
  }
  return count;
}

std::string Program::kernel_name(int stage) const {
  const auto found = std::ranges::find_if(instructions_, [&](const Instruction& instruction) {
    return instruction.kernel && instruction.step->stage == stage && instruction.step->has_operation();
  });
  return found == instructions_.end() ? "" : found->kernel->name();
}

void Program::unsettle() {
  for (Instruction& instruction : instructions_) instruction.unshared = 0;
}

void Program::place(const std::vector<std::vector<Arenas<Address>>>& arenas) {
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    for (std::size_t i = 0; i < offsets_.size(); ++i) {
      const Buffer& buffer = schedule_.buffers[i];
      const Arenas<Address>& arena = arenas[part][buffer.part];
      // Another member of the IPC group keeps its pinned memory to itself.
      const Address start = buffer.kind == Buffer::Kind::pinned ? arena.pinned : arena.device;
      if (!buffer.is_callers() && start.pointer != nullptr) buffers_[part][i] = start + offsets_[i];
    }
    for (const int index : kernels_[part]) instructions_[index].operands.scratch = arenas[part][part].scratch;
  }
}

void Program::place_cell(int part, Address cell) {
  for (const int index : kernels_[part]) {
    const Step& step = schedule_.steps[index];
    if (!step.multipliers.empty() || step.has_atoms()) instructions_[index].operands.cell = cell;
  }
}

void Program::bind(const Call& call) {
  const auto arrays_of = [&](Buffer::Kind kind) {
    if (kind == Buffer::Kind::multiplier) return call.multipliers;
    return kind == Buffer::Kind::input ? call.inputs : call.outputs;
  };
  for (std::size_t i = 0; i < offsets_.size(); ++i) {
    const Buffer& buffer = schedule_.buffers[i];
    if (!buffer.is_callers() || !is_own(buffer.part)) continue;
    void* pointer = arrays_of(buffer.kind)[buffer.argument];
    buffers_[buffer.part][i] = {static_cast<std::byte*>(pointer), parts_[buffer.part].get()};
  }
  if (!schedule_.influence) return;
  for (Instruction& instruction : instructions_) {
    const Step& step = *instruction.step;
    if (!is_own(step.part)) continue;
    if (step.has_atoms()) instruction.operands.atoms = call.atoms[step.part];
    if (!step.multipliers.empty() && schedule_.influence->sums)
      instruction.operands.sums = {static_cast<std::byte*>(call.sums[step.part]), parts_[step.part].get()};
  }
}

void Program::list_arguments(std::vector<Index>& list) const {
  const auto add = [&](const void* pointer, auto... numbers) {
    list.insert(list.end(), {reinterpret_cast<Index>(pointer), Index{numbers}...});
  };
  list.clear();
  for (std::size_t i = 0; i < offsets_.size(); ++i) {
    const Buffer& buffer = schedule_.buffers[i];
    if (buffer.is_callers() && is_own(buffer.part)) add(buffers_[buffer.part][i].pointer);
  }
  for (const std::vector<int>& kernels : kernels_) {
    if (!kernels.empty()) add(instructions_[kernels.front()].operands.scratch.pointer);
    for (const int index : kernels) {
      const Instruction& instruction = instructions_[index];
      if (!instruction.step->multipliers.empty()) add(instruction.operands.sums.pointer);
      if (instruction.step->phase != planner::Phase::spread) continue;
      const auto& [count, positions, charges] = instruction.operands.atoms.atoms;
      const auto& [reals, adds, fixed_point, scale, potentials] = instruction.operands.atoms.forces;
      add(positions.data, positions.stride, positions.component_stride, count);
      add(charges.data, charges.stride);
      add(reals.data, reals.stride, reals.component_stride, adds);
      add(fixed_point.data, fixed_point.stride, fixed_point.component_stride, std::bit_cast<Index>(scale));
      add(potentials.data, potentials.stride);
    }
  }
}

const Operands& Program::operands_of(Instruction& instruction) const {
  const auto address_of = [&](const planner::Region& region) {
    const planner::Access access = schedule_.access(region, false);
    return buffers_[instruction.step->part][access.buffer] + access.begin;
  };
  const auto after_loads =
      std::ranges::transform(instruction.step->loads, instruction.operands.loads.begin(), address_of).out;
  std::ranges::transform(instruction.step->multipliers, after_loads, address_of);
  std::ranges::transform(instruction.step->stores, instruction.operands.stores.begin(), address_of);
  return instruction.operands;
}

}  // namespace hyfft::engine
