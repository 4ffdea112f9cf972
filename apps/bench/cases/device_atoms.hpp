// What a molecular dynamics code has before it calls `hyfft::Pme`: the atoms of each box, in arrays on that
// box's device.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "apps/bench/baselines/harness.hpp"
#include "apps/common/cell.hpp"
#include "apps/common/common.hpp"
#include "apps/common/timeout.hpp"

namespace app {

/// The indices of the atoms in each box.
using AtomsByBox = std::vector<std::vector<std::size_t>>;

inline AtomsByBox assign_atoms(const std::vector<hyfft::Layout>& boxes, const Index3& size, const Cell& cell,
                               const std::vector<Vector>& positions) {
  const Cell reciprocal = reciprocal_of(cell);
  AtomsByBox numbers(boxes.size());
  for (std::size_t number = 0; number < positions.size(); ++number) {
    Index3 point{};
    for (int axis = 0; axis < 3; ++axis) {
      // Wrapped as a whole number, so that no rounding can leave an atom with two boxes or none.
      const double place = static_cast<double>(size[axis]) * dot(reciprocal[axis], positions[number]);
      point[axis] = (static_cast<Index>(std::floor(place)) % size[axis] + size[axis]) % size[axis];
    }
    const auto owner = std::ranges::find_if(boxes, [&](const hyfft::Layout& layout) {
      return std::ranges::equal(layout.box.lower, point, std::less_equal()) &&
             std::ranges::equal(point, layout.box.upper, std::less());
    });
    if (owner != boxes.end()) numbers[owner - boxes.begin()].push_back(number);
  }
  return numbers;
}

inline Index count_most_atoms(const AtomsByBox& numbers) {
  Index most = 0;
  for (const std::vector<std::size_t>& in_box : numbers) most = std::max(most, std::ssize(in_box));
  return most;
}

/// Positions and forces are packed, and the charges lie apart.
template <class Real>
class DeviceAtoms {
 public:
  DeviceAtoms(const Harness& harness, AtomsByBox numbers, const std::vector<Vector>& positions,
              const std::vector<double>& charges)
      : harness_(harness), numbers_(std::move(numbers)), all_atoms_(positions.size()) {
    for (std::size_t box = 0; box < numbers_.size(); ++box) {
      std::vector<Real> own_positions;
      std::vector<Real> own_charges;
      for (const std::size_t number : numbers_[box]) {
        for (const double component : positions[number])
          own_positions.push_back(static_cast<Real>(component));
        own_charges.push_back(static_cast<Real>(charges[number]));
      }
      atoms.push_back({std::ssize(own_charges), {upload(box, own_positions)}, {upload(box, own_charges)}});
      forces.push_back({.reals = {upload(box, std::vector<Real>(own_positions.size(), NAN))}});
    }
    for (std::size_t part = 0; part < harness.streams().size(); ++part)
      shares.push_back(upload(part, std::vector<hyfft::PmeSums>(1)));
  }

  /// Collective. The forces on all atoms of all ranks.
  [[nodiscard]] std::vector<Vector> gather_forces(MPI_Comm ranks) const {
    std::vector<Vector> all;
    const auto download = [&] {
      all.resize(all_atoms_);
      for (std::size_t box = 0; box < numbers_.size(); ++box) {
        std::vector<std::array<Real, 3>> own(numbers_[box].size());
        harness_.transfer(box, forces[box].reals.data, own.data(), std::ssize(own) * Index{sizeof own[0]});
        for (std::size_t i = 0; i < own.size(); ++i) std::ranges::copy(own[i], all[numbers_[box][i]].begin());
      }
    };
    on_all_ranks(download, ranks);
    with_timeout([&] {
      MPI_Allreduce(MPI_IN_PLACE, all.data(), static_cast<int>(3 * all.size()), MPI_DOUBLE, MPI_SUM, ranks);
    });
    return all;
  }

  std::vector<hyfft::Atoms<Real>> atoms;
  std::vector<hyfft::Forces<Real>> forces;
  std::vector<hyfft::PmeSums*> shares;

 private:
  template <class T>
  T* upload(std::size_t part, const std::vector<T>& values) {
    if (values.empty()) return nullptr;
    const Index bytes = std::ssize(values) * Index{sizeof(T)};
    void* array = memory_.emplace_back(harness_.allocate(part, bytes)).get();
    harness_.transfer(part, values.data(), array, bytes);
    return static_cast<T*>(array);
  }

  const Harness& harness_;
  AtomsByBox numbers_;
  std::size_t all_atoms_;
  std::vector<std::shared_ptr<void>> memory_;
};

}  // namespace app
