// The state behind a Field.
#pragma once

#include <hyfft/field.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "framework/setup/placement.hpp"
#include "framework/setup/plan_resources.hpp"

namespace hyfft::detail {

struct FieldState {
  std::shared_ptr<PlanResources> resources;
  LocalArrays arrays;
  std::vector<std::shared_ptr<Allocation>> memory{};  ///< by part; null where there is none
  std::vector<void*> pointers{};                      ///< by array
};

/// Collective. New, zeroed arrays; or those of `sharing`, if that is not null.
Field make_field(const std::shared_ptr<PlanResources>& resources, const Placement& placement, Side side,
                 const FieldState* sharing);

/// Collective. New, zeroed arrays that share their memory with no other side. `element` replaces that of
/// `arrays`.
Field make_field(const std::shared_ptr<PlanResources>& resources, const LocalArrays& arrays,
                 std::optional<Element> element = {});

}  // namespace hyfft::detail
