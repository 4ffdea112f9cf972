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

  /// Whether any fault from the same call site has made its call fail.
  [[nodiscard]] bool has_struck_call_site(const Fault& fault) const;
  /// One fault from each call site that was tried, but whose call never came.
  [[nodiscard]] std::vector<Fault> evasive_faults() const;
  /// Whether, in each kind of call, more than half of the call sites that were tried were struck.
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
