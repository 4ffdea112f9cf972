// What became of the faults, by function and by place in the code.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tests/faults/trial.hpp"

namespace hyfft::faults {

/// It is the same on all ranks.
class Ledger {
 public:
  void list(const Fault& fault);
  void record(const Fault& fault, Outcome outcome);

  /// Of any fault from the same site.
  [[nodiscard]] bool has_struck_call_site(const Fault& fault) const;
  /// A fault from each site that was tried and never struck.
  [[nodiscard]] std::vector<Fault> evasive_faults() const;
  /// Of those that were tried, in each kind of call. It is false if a kind had none struck.
  [[nodiscard]] bool has_struck_most_call_sites() const;

  void print() const;

 private:
  struct CallSite {
    Fault first;
    bool is_tried = false;
    bool is_struck = false;
  };
  struct Account {
    std::map<std::uint64_t, CallSite> call_sites;
    int listed = 0;
    std::array<int, 3> by_outcome{};
  };
  using Key = std::pair<Kind, std::string>;

  static Key key_of(const Fault& fault) { return {fault.call.kind, fault.call.function.data()}; }

  std::map<Key, Account> accounts_;
};

}  // namespace hyfft::faults
