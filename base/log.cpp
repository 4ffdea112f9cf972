#include "base/log.hpp"

#include <cstdio>
#include <mutex>
#include <set>

#include "base/fork.hpp"

namespace hyfft {

void warn_once(const std::string& text) {
  const ForkGuard guard;
  // Never destroyed, so that a static object's destructor can still warn.
  static auto& printed = *new std::set<std::string>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (printed.insert(text).second) inform("warning: " + text + '\n');
}

void inform(const std::string& text) { std::fputs(("hyfft: " + text).c_str(), stderr); }

}  // namespace hyfft
