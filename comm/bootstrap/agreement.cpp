#include "comm/bootstrap/agreement.hpp"

#include <algorithm>
#include <string_view>

#include "base/fail.hpp"

namespace hyfft {

void require_agreement(const Communicator& communicator, const std::vector<Fact>& facts) {
  std::string mine;
  for (const Fact& fact : facts) mine += fact.value + '\0';
  const std::vector<std::string> all = communicator.gather(mine);
  const auto other =
      std::ranges::find_if(all, [&](const std::string& theirs) { return theirs != all.front(); });
  if (other == all.end()) return;

  // Up to the first value that differs, the two texts are the same.
  std::size_t start = 0;
  for (const Fact& fact : facts) {
    const std::string_view first = &all.front()[start];
    const std::string_view second = &(*other)[start];
    if (first != second) {
      fail("the ranks disagree on {}: it is {} on rank 0 and {} on rank {}; it must be the same on all",
           fact.name, first, second, other - all.begin());
    }
    start += first.size() + 1;
  }
}

}  // namespace hyfft
