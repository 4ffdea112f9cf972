// Checks that all ranks were given the same arguments, before a difference could make them deadlock.
#pragma once

#include <string>
#include <vector>

#include "comm/bootstrap/communicator.hpp"

namespace hyfft {

struct Fact {
  std::string name;
  std::string value;
};

/// Collective. Every rank lists the same names. If a value differs, every rank throws the same Error.
void require_agreement(const Communicator& communicator, const std::vector<Fact>& facts);

}  // namespace hyfft
