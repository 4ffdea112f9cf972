// Checks the arguments of a call before anything is launched, and sorts them by part.
#pragma once

#include <hyfft/arguments.hpp>
#include <vector>

#include "framework/engine/engine.hpp"
#include "framework/placement.hpp"

namespace hyfft {

class Arguments {
 public:
  Arguments(const Placement& placement, const Parts& parts);

  /// Valid until the next one. With no `streams`, the call is on stream 0 and waits. Allocates only to throw.
  engine::Call check(Side input, const detail::Pointers& inputs, const detail::Pointers& outputs,
                     const detail::Pointers* streams);

 private:
  void take_arrays(Side side, const detail::Pointers& given, std::vector<void*>& by_part) const;
  void check_sharing(Side input) const;

  const Placement& placement_;
  const Parts& parts_;
  std::vector<void*> inputs_;
  std::vector<void*> outputs_;
  std::vector<Stream> streams_;
};

}  // namespace hyfft
