// A kernel made of others, which run one after another on its operands and its scratch.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/device/kernel.hpp"

namespace hyfft {

class Sequence final : public Kernel {
 public:
  /// An address that is known only when the sequence runs.
  struct Place {
    enum class Base { load, store, scratch };

    Base base = Base::scratch;
    std::size_t index = 0;  ///< among the sequence's loads or stores
    Index offset = 0;       ///< in bytes

    bool operator==(const Place&) const = default;
    friend Place operator+(Place place, Index bytes) {
      return {place.base, place.index, place.offset + bytes};
    }
  };

  static Place load(std::size_t index) { return {Place::Base::load, index}; }
  static Place store(std::size_t index) { return {Place::Base::store, index}; }

  /// Reserves scratch that lasts for the whole sequence. Its kernels share what lies beyond all that is
  /// reserved.
  Place reserve(Index bytes);
  /// What `reserve` would return now.
  [[nodiscard]] Place unreserved() const { return {.offset = reserved_bytes_}; }

  void add(std::unique_ptr<Kernel> kernel, std::vector<Place> loads, std::vector<Place> stores);

  [[nodiscard]] std::string name() const override;
  [[nodiscard]] Index scratch_bytes() const override { return reserved_bytes_ + children_bytes_; }
  void run(LaunchTarget target, const Operands& operands) override;

 private:
  struct Child {
    std::unique_ptr<Kernel> kernel;
    std::vector<Place> loads;
    std::vector<Place> stores;
    Operands operands;  // kept, so that a run allocates nothing
  };

  std::vector<Child> children_;
  Index reserved_bytes_ = 0;
  Index children_bytes_ = 0;
};

}  // namespace hyfft
