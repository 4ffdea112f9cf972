#include "tests/faults/ledger.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

namespace hyfft::faults {

void Ledger::list(const Fault& fault) {
  Account& account = accounts_[key_of(fault)];
  account.sites.emplace(fault.call.site, Site{fault});
  ++account.listed;
}

void Ledger::record(const Fault& fault, Outcome outcome) {
  Account& account = accounts_.at(key_of(fault));
  Site& site = account.sites.at(fault.call.site);
  site.is_tried = true;
  site.is_struck |= outcome != Outcome::missed;
  ++account.by_outcome.at(static_cast<std::size_t>(outcome));
}

bool Ledger::has_struck_site(const Fault& fault) const {
  return accounts_.at(key_of(fault)).sites.at(fault.call.site).is_struck;
}

std::vector<Fault> Ledger::evasive_faults() const {
  std::vector<Fault> faults;
  for (const auto& [key, account] : accounts_) {
    for (const auto& [hash, site] : account.sites) {
      if (site.is_tried && !site.is_struck) faults.push_back(site.first);
    }
  }
  return faults;
}

bool Ledger::has_struck_most_sites() const {
  std::map<Kind, int> leads;
  for (const auto& [key, account] : accounts_) {
    int& lead = leads[key.first];
    for (const auto& [hash, site] : account.sites) {
      if (site.is_tried) lead += site.is_struck ? 1 : -1;
    }
  }
  return !leads.empty() && std::ranges::all_of(leads, [](const auto& lead) { return lead.second > 0; });
}

void Ledger::print() const {
  constexpr std::array headings{"sites", "struck", "faults", "reported", "absorbed", "missed"};
  const auto print_row = [](std::string_view kind, std::string_view function, const auto& row) {
    fmt::print("{:8}{:34}{:>10}\n", kind, function, fmt::join(row, ""));
  };
  print_row("kind", "function", headings);
  std::array<std::int64_t, headings.size()> total{};
  for (const auto& [key, account] : accounts_) {
    const auto [missed, absorbed, reported] = account.by_outcome;
    const auto struck =
        std::ranges::count_if(account.sites, [](const auto& entry) { return entry.second.is_struck; });
    const decltype(total) row{std::ssize(account.sites), struck, account.listed, reported, absorbed, missed};
    print_row(name_of(key.first), key.second, row);
    std::ranges::transform(total, row, total.begin(), std::plus());
  }
  print_row("all", "", total);
}

}  // namespace hyfft::faults
