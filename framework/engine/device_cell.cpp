#include "framework/engine/device_cell.hpp"

#include <utility>

namespace hyfft::engine {

DeviceCell::DeviceCell(const Parts& parts, Interaction interaction) : interaction_(interaction) {
  for (const auto& part : parts) {
    const Part::Scope scope(*part);
    Copy& copy = copies_.emplace_back();
    copy.memory = part->allocate(sizeof(pme::ReciprocalCell), Memory::device);
    copy.writer = part->make_cell_writer();
    copy.operands.stores = {copy.memory->address()};
  }
}

bool DeviceCell::set(const Ewald& ewald) {
  const bool is_new = !ewald_ || ewald_->cell != ewald.cell || ewald_->alpha != ewald.alpha ||
                      ewald_->coulomb != ewald.coulomb;
  if (!is_new && !graphs_write_) return false;
  ewald_ = ewald;
  is_stale_ = true;
  return true;
}

void DeviceCell::refresh(std::span<Queue* const> queues) {
  if (!is_stale_) return;
  write(queues, ewald_.value());
  is_stale_ = false;
}

void DeviceCell::capture_write(std::span<Queue* const> queues, const Ewald& ewald) {
  graphs_write_ = true;
  write(queues, ewald);
}

void DeviceCell::write(std::span<Queue* const> queues, const Ewald& ewald) {
  const pme::ReciprocalCell cell = pme::reciprocal_cell_of(ewald, interaction_);
  for (Queue* queue : queues) {
    const Part::Scope scope(queue->owner());
    Copy& copy = copies_[queue->owner().number()];
    copy.writer->cell = cell;
    queue->launch(*copy.writer, copy.operands);
  }
}

}  // namespace hyfft::engine
