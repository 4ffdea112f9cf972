#include "framework/engine/device_cell.hpp"

#include <utility>

namespace hyfft::engine {

DeviceCell::DeviceCell(const Parts& parts) {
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
  for (Copy& copy : copies_) copy.is_stale = true;
  return true;
}

void DeviceCell::refresh(Queue& queue) {
  write(queue, ewald_.value());
  copies_[queue.owner().number()].is_stale = false;
}

void DeviceCell::capture_write(Queue& queue, const Ewald& ewald) {
  graphs_write_ = true;
  write(queue, ewald);
}

void DeviceCell::write(Queue& queue, const Ewald& ewald) {
  Copy& copy = copies_[queue.owner().number()];
  copy.writer->cell = pme::reciprocal_cell_of(ewald);
  queue.launch(*copy.writer, copy.operands);
}

}  // namespace hyfft::engine
