#include "framework/planner/atoms.hpp"

#include <utility>

#include "framework/planner/halo.hpp"
#include "framework/planner/planner.hpp"

namespace hyfft::planner {
namespace {

Region add_mesh(Builder& builder, int part, const MeshShape& mesh) {
  const Index3 strides = mesh.strides();
  const Block stored = block_of(mesh.stored());
  const Index elements = stored.extent(0) * strides[0];
  const int buffer = builder.add_buffer(part, Buffer::Kind::device);
  builder.schedule().buffers[buffer].bytes = elements * size_of(mesh.element);  // with the last row's padding
  builder.schedule().meshes.push_back(mesh);
  return builder.add_array({.buffer = buffer,
                            .element = mesh.element,
                            .box = stored,
                            .strides = {strides[0], strides[1], strides[2], elements}});
}

}  // namespace

Schedule make_atoms_schedule(const Decomposition& convolution, MeshShape mesh, const Machine& machine,
                             const Rank& rank) {
  Builder builder(machine, rank);
  HaloTask halo{.size = mesh.size,
                .element = mesh.element,
                .owned = convolution.stages.front().before.boxes,
                .periodic = {true, true, true}};
  Regions stored;
  Regions owned;
  for (int part = 0; part < machine.parts(); ++part) {
    mesh.owned = box_of(halo.owned[part]);
    halo.stored.push_back(block_of(mesh.stored()));
    if (!builder.is_mine(part)) continue;
    stored.push_back(add_mesh(builder, builder.local(part), mesh));
    owned.push_back({stored.back().array, halo.owned[part]});
  }

  auto end_phase = [&, first = std::size_t{0}](Phase phase) mutable {
    for (std::vector<Step>& steps = builder.schedule().steps; first < steps.size(); ++first)
      steps[first].phase = phase;
  };
  const auto add_on_each_part = [&](const char* name, Regions Step::* side) {
    for (int part = 0; part < rank.parts(); ++part) {
      Step step{.name = name, .part = part, .mesh = part};
      if (!stored[part].box.empty()) step.*side = {stored[part]};
      builder.add(std::move(step));
    }
  };
  const bool has_ghosts = halo.stored != halo.owned;

  add_on_each_part("spread", &Step::stores);
  end_phase(Phase::spread);
  if (has_ghosts) add_halo_steps(builder, halo, Direction::backward, stored);
  end_phase(Phase::halo_add);
  add_convolution_in_place(builder, convolution, owned);
  end_phase(Phase::solve);
  if (has_ghosts) add_halo_steps(builder, halo, Direction::forward, stored);
  end_phase(Phase::halo_fill);
  add_on_each_part("gather", &Step::loads);
  end_phase(Phase::gather);
  return std::move(builder.schedule());
}

}  // namespace hyfft::planner
