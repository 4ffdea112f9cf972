#include "tests/faults/injector.hpp"

#include <execinfo.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <utility>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
extern "C" const char __executable_start;
extern "C" const char etext;
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace hyfft::faults {
namespace {

using Clock = std::chrono::steady_clock;

/// Return addresses within the program, as offsets, from the nearest caller on.
class Stack {
 public:
  static Stack here() {
    std::array<void*, most> frames{};
    Stack stack;
    for (const void* frame : std::span(frames).first(backtrace(frames.data(), most))) {
      if (frame >= &__executable_start && frame < &etext)
        stack.offsets_[stack.depth_++] = static_cast<const char*>(frame) - &__executable_start;
    }
    return stack;
  }

  [[nodiscard]] int depth() const { return depth_; }

  /// Of the nearest frames, but none of the outermost `skipped`.
  [[nodiscard]] std::uint64_t hash(int skipped) const {
    constexpr int nearest = 20;
    std::uint64_t hash = 0;
    for (int i = 0; i < std::min(nearest, depth_ - skipped); ++i) hash = (hash ^ offsets_[i]) * 0x100000001b3;
    return hash;
  }

  void print(const char* title) const {
    std::array<char, 2048> line{};
    int length =
        std::snprintf(line.data(), line.size(), "  %s: addr2line -Cfpe %s", title, program_invocation_name);
    for (const std::uint64_t offset : std::span(offsets_).first(std::min(depth_, 40)))
      length += std::snprintf(&line[length], line.size() - length, " %#lx", offset - 1);
    std::fprintf(stderr, "%s\n", line.data());
  }

 private:
  static constexpr int most = 128;
  std::array<std::uint64_t, most> offsets_{};
  int depth_ = 0;
};

std::array<std::atomic<std::int64_t>, resource_names.size()> held{};
const std::atomic<std::int64_t>* haste_start = nullptr;

thread_local int interception_depth = 0;
thread_local int outer_frames = 0;

std::atomic<bool> is_watching = false;
std::mutex mutex;  // for all that follows
std::vector<Call>* listed = nullptr;
std::map<std::uint64_t, std::int64_t>* counts = nullptr;  // of the calls listed, by call site
std::map<std::uint64_t, Stack> listed_stacks;             // by call site
Call target{};
bool target_lasts = false;
bool is_struck = false;
Stack struck_stack;

/// Returns whether the call is to fail.
bool observe(const Function& function) {
  const std::scoped_lock lock(mutex);
  const bool is_allocation = function.kind == Kind::allocation;
  const bool is_target = listed == nullptr && std::strcmp(function.name, target.function.data()) == 0;
  if (listed == nullptr && is_struck) return target_lasts && function.kind == target.kind;
  if (listed == nullptr && !is_target) return false;
  if (is_target && is_allocation && target.ordinal-- != 0) return false;

  const Stack stack = Stack::here();
  const std::uint64_t call_site = stack.hash(outer_frames);
  if (listed != nullptr) {
    constexpr int most_polls = 3;
    Call call{{},
              function.kind,
              call_site,
              (*counts)[is_allocation ? 0 : call_site]++,
              function.behaviour.polls || is_allocation};
    listed_stacks.try_emplace(call_site, stack);
    std::strncpy(call.function.data(), function.name, call.function.size() - 1);
    if (!function.behaviour.polls || call.ordinal < most_polls) listed->push_back(call);
    return false;
  }
  if (!is_allocation && (call_site != target.call_site || target.ordinal-- != 0)) return false;
  struck_stack = stack;
  return is_struck = true;
}

}  // namespace

const char* name_of(Kind kind) {
  constexpr std::array names{"new", "system", "FFTW", "MPI", "CUDA", "cuFFT", "NVRTC"};
  return names.at(static_cast<std::size_t>(kind));
}

Watch::Watch(std::vector<Call>& calls) {
  counts = new std::map<std::uint64_t, std::int64_t>;
  listed = &calls;
  outer_frames = Stack::here().depth();
  is_watching = true;
}

Watch::Watch(const Call& call, bool lasts) {
  target = call;
  target_lasts = lasts;
  is_struck = false;
  struck_stack = {};
  outer_frames = Stack::here().depth();
  is_watching = true;
}

Watch::~Watch() {
  is_watching = false;
  const std::scoped_lock lock(mutex);
  delete std::exchange(counts, nullptr);
  listed = nullptr;
}

bool has_struck() { return is_struck; }
void print_struck_stack() { struck_stack.print("the fault"); }
void print_own_stack() { Stack::here().print("now"); }

void print_listed_stack(const char* remark, const Call& call) {
  listed_stacks.at(call.call_site).print((std::string(remark) + ", " + call.function.data()).c_str());
}

Interception::Interception(const Function& function) {
  if (interception_depth++ > 0) return;
  fails_ = is_watching && function.behaviour.can_fail && observe(function);
  if (fails_) errno = ENOMEM;
  if (!fails_ || function.behaviour.always_acts)
    held[static_cast<std::size_t>(function.behaviour.resource)] += function.behaviour.change;
}

Interception::~Interception() { --interception_depth; }

Inventory take_inventory() {
  std::int64_t files = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code closed;
    if (read_symlink(entry.path(), closed).native().starts_with("/memfd:hyfft")) ++files;
  }
  held[static_cast<std::size_t>(Resource::files)] = files;
  Inventory inventory{};
  std::ranges::copy(held, inventory.begin());
  return inventory;
}

void hasten_clock(const std::atomic<std::int64_t>* start) { haste_start = start; }

// The linker sends the calls of `steady_clock::now` here.
Clock::time_point hasty_time() asm("__wrap__ZNSt6chrono3_V212steady_clock3nowEv");

Clock::time_point hasty_time() {
  constexpr int speed = 100'000;
  const std::int64_t start = haste_start == nullptr ? 0 : haste_start->load();
  const Clock::time_point now = real_time();
  return start == 0 ? now : now + (now - Clock::time_point(Clock::duration(start))) * speed;
}

}  // namespace hyfft::faults
