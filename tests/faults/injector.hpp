// The fault injector intercepts the functions that hyfft calls. It lists the calls, makes one of them fail,
// and counts the resources that are held. A call site is a call stack from which such a function is called.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <vector>

namespace hyfft::faults {

enum class Kind { allocation, system, fftw, mpi, cuda, cufft, nvrtc };
const char* name_of(Kind kind);

enum class Resource { heap, memory, files, communicators, datatypes, streams, events, plans, programs };
inline constexpr std::array resource_names{"objects on the heap",
                                           "arrays and shared pages",
                                           "files",
                                           "communicators",
                                           "datatypes",
                                           "streams",
                                           "events",
                                           "FFT plans",
                                           "modules and graphs"};
using Inventory = std::array<std::int64_t, resource_names.size()>;

/// What a function does besides succeeding or failing.
struct Behaviour {
  Resource resource = Resource::heap;
  int change = 0;
  bool always_acts = false;  ///< even when it reports a failure, since hyfft has no other way to undo things
  bool polls = false;        ///< so the number of its calls is a matter of chance
  bool can_fail = true;
};
constexpr Behaviour plain{};
constexpr Behaviour polls{.polls = true};
constexpr Behaviour undoes{.always_acts = true};
constexpr Behaviour takes(Resource resource) { return {resource, 1}; }
constexpr Behaviour frees(Resource resource) { return {resource, -1, true}; }
constexpr Behaviour forgets(Resource resource) {
  return {.resource = resource, .change = -1, .can_fail = false};
}

struct Function {
  const char* name;
  Kind kind;
  Behaviour behaviour;
};

/// One call, in a form that means the same in the next run and to other ranks.
struct Call {
  std::array<char, 64> function;
  Kind kind;
  std::uint64_t call_site;  ///< a hash of its nearest callers
  std::int64_t ordinal;     ///< among the calls from that call site; for `operator new`, among all
  bool is_by_chance;        ///< whether it comes may depend on timing, as a poll or a growing queue does
};

/// While one of these lives, hyfft's calls are intercepted. The one that lists and the one that injects must
/// be made in the same function, so that they see the same call sites.
class Watch {
 public:
  /// Lists the calls.
  explicit Watch(std::vector<Call>& calls);
  /// Makes that call fail and, if the fault `lasts`, all later calls of its kind too.
  Watch(const Call& call, bool lasts);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();
};

/// Whether the last Watch that was to make a call fail did so.
bool has_struck();
/// Prints the callers of the call that failed, and of this one. Both are safe in a signal's handler.
void print_struck_stack();
void print_own_stack();
/// Prints the callers of a call that this rank has listed.
void print_listed_stack(const char* remark, const Call& call);

Inventory take_inventory();

/// From the time that `*start` holds, unless that is 0, hyfft's clock runs so fast that timeouts cost
/// nothing.
void hasten_clock(const std::atomic<std::int64_t>* start);
std::chrono::steady_clock::time_point real_time() asm("__real__ZNSt6chrono3_V212steady_clock3nowEv");

/// Lives for one call of an intercepted function. The calls that this function makes itself are not hyfft's,
/// and are ignored.
class Interception {
 public:
  explicit Interception(const Function& function);
  Interception(const Interception&) = delete;
  Interception& operator=(const Interception&) = delete;
  ~Interception();

  [[nodiscard]] bool fails() const { return fails_; }

 private:
  bool fails_ = false;
};

/// Replaces an intercepted function, which `Original` describes. Its signature is deduced from the pointer to
/// which it is assigned.
template <class Original, class Result, class... Arguments>
Result stand_in(Arguments... arguments) noexcept {
  const Interception interception(Original::function);
  if (!interception.fails()) return Original::real(arguments...);
  if constexpr (Original::function.behaviour.always_acts) Original::real(arguments...);
  return static_cast<Result>(Original::failure());
}

}  // namespace hyfft::faults

#define ORIGINAL(name, address, kind, result, behaviour)                                            \
  struct Original_##name {                                                                          \
    static constexpr hyfft::faults::Function function{#name, hyfft::faults::Kind::kind, behaviour}; \
    static inline decltype(&(name)) real = address;                                                 \
    static auto failure() { return result; }                                                        \
  }

/// Defines what the linker's `--wrap` calls in the place of that function, with the same type. CMake reads
/// the lines that start with it.
#define WRAP(name, kind, result, behaviour)                                                        \
  extern "C" decltype(name) __real_##name;                                                         \
  ORIGINAL(name, __real_##name, kind, result, behaviour);                                          \
  extern "C" __attribute__((no_sanitize("address", "thread"))) decltype(&(name)) choose_##name() { \
    return hyfft::faults::stand_in<Original_##name>;                                               \
  }                                                                                                \
  extern "C" decltype(name) __wrap_##name __attribute__((ifunc("choose_" #name)))
