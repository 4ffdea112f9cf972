#include "tests/faults/ledger.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

namespace hyfft::faults {

void Ledger::list(const Fault& fault) {
  Account& account = accounts_[key_of(fault)];
  account.call_sites.emplace(fault.call.call_site, CallSite{fault});
  ++account.listed;
}

void Ledger::record(const Fault& fault, Outcome outcome) {
  Account& account = accounts_.at(key_of(fault));
  CallSite& call_site = account.call_sites.at(fault.call.call_site);
  call_site.is_tried = true;
  call_site.is_struck |= outcome != Outcome::missed;
  ++account.by_outcome.at(static_cast<std::size_t>(outcome));
}

bool Ledger::has_struck_call_site(const Fault& fault) const {
  return accounts_.at(key_of(fault)).call_sites.at(fault.call.call_site).is_struck;
}

std::vector<Fault> Ledger::evasive_faults() const {
  std::vector<Fault> faults;
  for (const auto& [key, account] : accounts_) {
    for (const auto& [hash, call_site] : account.call_sites) {
      if (call_site.is_tried && !call_site.is_struck) faults.push_back(call_site.first);
    }
  }
  return faults;
}

bool Ledger::has_struck_most_call_sites() const {
  std::map<Kind, int> leads;
  for (const auto& [key, account] : accounts_) {
    int& lead = leads[key.first];
    for (const auto& [hash, call_site] : account.call_sites) {
      if (call_site.is_tried) lead += call_site.is_struck ? 1 : -1;
    }
  }
  return !leads.empty() && std::ranges::all_of(leads, [](const auto& lead) { return lead.second > 0; });
}

void Ledger::print() const {
  constexpr std::array headings{"stacks", "struck", "faults", "reported", "absorbed", "missed"};
  const auto print_row = [](std::string_view kind, std::string_view function, const auto& row) {
    fmt::print("{:8}{:34}{:>10}\n", kind, function, fmt::join(row, ""));
  };
  print_row("kind", "function", headings);
  std::array<std::int64_t, headings.size()> total{};
  for (const auto& [key, account] : accounts_) {
    const auto [missed, absorbed, reported] = account.by_outcome;
    const auto struck =
        std::ranges::count_if(account.call_sites, [](const auto& entry) { return entry.second.is_struck; });
    const decltype(total) row{
        std::ssize(account.call_sites), struck, account.listed, reported, absorbed, missed};
    print_row(name_of(key.first), key.second, row);
    std::ranges::transform(total, row, total.begin(), std::plus());
  }
  print_row("all", "", total);
}

}  // namespace hyfft::faults
