// Checks the atoms and forces of a call before anything is launched, and keeps the memory in which each part
// sorts its atoms and reports their faults.
#pragma once

#include <hyfft/arguments.hpp>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "framework/setup/outline.hpp"
#include "framework/setup/overlap.hpp"

namespace hyfft {

class AtomArguments {
 public:
  /// Collective.
  explicit AtomArguments(const detail::PlanOutline& plan);

  /// The most that any part has allocated here.
  [[nodiscard]] Index bytes() const { return bytes_; }

  /// The result has an entry for each part, and is valid until the next check. Nothing is allocated unless
  /// the check fails.
  std::span<const AtomOperands> check(const detail::Structs& atoms, const detail::Structs& forces);

  /// Whether a device has reported a fault of an atom. It does not wait.
  [[nodiscard]] bool has_fault() const;

  struct Fault {
    std::string text;
    bool may_be_of_other_rank = false;  ///< a result is not finite, although this rank's atoms are sound
  };
  /// Describes one fault, and forgets all. There must be one, and no call may be running.
  Fault take_fault();

 private:
  struct Output {
    Placed placed;
    const char* name;
    std::size_t box;
  };

  void take_atoms(std::size_t box, const detail::Structs& list);
  void take_forces(std::size_t box, const detail::Structs& list);
  /// Checks one array, which has `components` values for each atom.
  Placed place(std::size_t box, const char* name, const Vectors<const void>& array, Index count,
               Index components, Element element, const detail::ArraySize& size) const;
  void check_outputs_apart() const;
  [[nodiscard]] std::string describe(std::size_t box, AtomFault fault) const;

  std::shared_ptr<const PlanResources> resources_;  // the parts must outlive their memory
  std::vector<MeshShape> meshes_;                   // by box, and box i is on part i
  Element element_;
  Index bytes_ = 0;
  std::vector<std::unique_ptr<Allocation>> memory_;
  std::vector<AtomOperands> operands_;  // by part
  std::vector<Output> outputs_;
};

}  // namespace hyfft
