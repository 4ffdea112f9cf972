#include "framework/setup/settings.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "base/fail.hpp"
#include "base/fork.hpp"
#include "framework/planner/chunks.hpp"

namespace hyfft {
namespace {

constexpr std::string_view prefix = "hyfft_";

// Indexed by the enumerations.
constexpr std::array<std::string_view, 4> peer_names{"auto", "store", "copy", "off"};
constexpr std::array<std::string_view, 4> route_names{"auto", "direct", "gateway", "staged"};
constexpr std::array<std::string_view, 4> transport_names{"auto", "p2p", "alltoall", "nccl"};
constexpr std::array<std::string_view, 3> log_names{"off", "warn", "info"};
constexpr std::array<std::string_view, 3> kernel_names{"auto", "own", "cufft"};
constexpr std::array<std::string_view, 3> effort_names{"instant", "estimate", "measure"};
constexpr std::array<std::string_view, 2> switch_names{"off", "on"};

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

bool is_word(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case, {}, [](unsigned char letter) { return std::tolower(letter); });
}

template <class Number>
std::optional<Number> read_number(std::string_view text, Number least, Number most) {
  Number number{};
  const auto [end, status] = std::from_chars(text.begin(), text.end(), number);
  if (status == std::errc{} && end == text.end() && number >= least && number <= most) return number;
  return std::nullopt;
}

/// How the values of one setting are written.
template <class T>
struct Syntax {
  std::string valid;
  std::function<std::optional<T>(std::string_view)> read;
  std::function<std::string(const T&)> write;
};

/// `zero` is the word that stands for 0, if 0 is allowed.
template <class Number>
Syntax<Number> numbers(Number least, Number most, std::string_view zero = "") {
  return {fmt::format("{}{} to {}", zero.empty() ? "" : std::string(zero) + ", or ", least, most),
          [=](std::string_view text) -> std::optional<Number> {
            const bool is_zero = !zero.empty() && (is_word(text, zero) || read_number<Number>(text, 0, 0));
            return is_zero ? Number{0} : read_number(text, least, most);
          },
          [=](Number number) {
            return number == 0 && !zero.empty() ? std::string(zero) : fmt::to_string(number);
          }};
}

template <class Enum>
Syntax<Enum> words(std::span<const std::string_view> names) {
  return {fmt::to_string(fmt::join(names, ", ")),
          [=](std::string_view text) -> std::optional<Enum> {
            const auto found =
                std::ranges::find_if(names, [&](std::string_view name) { return is_word(text, name); });
            if (found == names.end()) return std::nullopt;
            return static_cast<Enum>(found - names.begin());
          },
          [=](Enum value) {
            const auto index = static_cast<std::size_t>(value);
            return index < names.size() ? std::string(names[index]) : fmt::to_string(index);
          }};
}

// Refuses words such as on or 1, and an unexpanded ~: whoever writes those does not want a file of that name.
std::optional<std::string> read_path(std::string_view text) {
  constexpr std::array<std::string_view, 7> switches{"on", "true", "false", "yes", "no", "1", "0"};
  const auto is_text = [&](std::string_view word) { return is_word(text, word); };
  if (text.starts_with('~') || std::ranges::any_of(switches, is_text)) return std::nullopt;
  return std::string(is_text("off") ? "" : text);
}

Syntax<std::string> paths() {
  return {"off, or a path (with $HOME in place of ~, and ./ before a name such as on or 1)", read_path,
          [](const std::string& path) { return path.empty() ? "off" : path; }};
}

std::optional<std::vector<Device>> read_devices(std::string_view text) {
  constexpr int max_ordinal = 1 << 16;
  std::vector<Device> devices;
  if (is_word(text, "auto")) return devices;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t comma = std::min(text.find(',', start), text.size());
    const std::string_view name = trim(text.substr(start, comma - start));
    const std::optional<int> ordinal = read_number(name, 0, max_ordinal);
    if (!ordinal && !is_word(name, "host")) return std::nullopt;
    devices.push_back(ordinal ? Device::cuda(*ordinal) : Device::host());
    start = comma + 1;
  }
  return devices;
}

std::string write_devices(const std::vector<Device>& devices) {
  std::vector<std::string> names;
  names.reserve(devices.size());
  for (const Device device : devices) {
    names.push_back(device.kind == Device::Kind::host ? "host" : fmt::to_string(device.ordinal));
  }
  return names.empty() ? "auto" : fmt::to_string(fmt::join(names, ","));
}

Syntax<std::vector<Device>> device_lists() {
  return {"auto, or a list such as 0,1,2,3 or host,host", read_devices, write_devices};
}

enum class Reach { own_rank, all_ranks };

/// Whether a setting shapes a plan and can be left for the plan to choose. Such settings are in the keys of
/// tuning files, in the table's order, and each needs an option and the value "auto".
enum class Tuned { no, yes };

struct Setting {
  const char* name;
  Reach reach;
  Tuned tuned;
  std::string valid;
  /// An option is written as text and read back, so that it gets the same checks as its variable.
  std::function<std::optional<std::string>(const Options&)> option_text;
  std::function<bool(std::string_view, Settings&)> read;
  std::function<bool(std::string_view, Options&)> read_option;  ///< empty if there is no such option
  std::function<std::string(const Settings&)> write;

  template <class T>
  Setting(const char* variable, Reach how_far, Tuned is_tuned, T Settings::* value,
          std::type_identity_t<std::optional<T> Options::*> option, const Syntax<T>& syntax)
      : name(variable),
        reach(how_far),
        tuned(is_tuned),
        valid(syntax.valid),
        option_text([=](const Options& options) -> std::optional<std::string> {
          if (option == nullptr || !(options.*option)) return std::nullopt;
          return syntax.write((options.*option).value());
        }),
        read([=](std::string_view text, Settings& settings) {
          const std::optional<T> found = syntax.read(text);
          if (found) settings.*value = *found;
          return found.has_value();
        }),
        write([=](const Settings& settings) { return syntax.write(settings.*value); }) {
    if (option == nullptr) return;
    read_option = [=](std::string_view text, Options& options) {
      return (options.*option = syntax.read(text)).has_value();
    };
  }

  /// Its name in `Options`.
  [[nodiscard]] std::string member() const {
    std::string member(name + prefix.size());
    std::ranges::transform(member, member.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return member;
  }
};

const std::vector<Setting>& table() {
  const ForkGuard guard;  // a child would wait for ever for a static that was half made
  static const std::vector<Setting> settings{
      {"HYFFT_DEVICES", Reach::own_rank, Tuned::no, &Settings::devices, nullptr, device_lists()},
      {"HYFFT_STREAMS", Reach::own_rank, Tuned::yes, &Settings::streams, &Options::streams,
       numbers(1, 32, "auto")},
      {"HYFFT_CHUNKS", Reach::all_ranks, Tuned::yes, &Settings::chunks, &Options::chunks,
       numbers(1, planner::max_chunks, "auto")},
      {"HYFFT_PEER", Reach::all_ranks, Tuned::yes, &Settings::peer, &Options::peer, words<Peer>(peer_names)},
      {"HYFFT_IPC_RANKS", Reach::all_ranks, Tuned::yes, &Settings::ipc_ranks, &Options::ipc_ranks,
       numbers(1, 1024, "auto")},
      {"HYFFT_MPI_ROUTE", Reach::all_ranks, Tuned::yes, &Settings::mpi_route, &Options::mpi_route,
       words<MpiRoute>(route_names)},
      {"HYFFT_EXCHANGE", Reach::all_ranks, Tuned::yes, &Settings::exchange, &Options::exchange,
       words<Exchange>(transport_names)},
      {"HYFFT_KERNELS", Reach::own_rank, Tuned::yes, &Settings::kernels, &Options::kernels,
       words<Kernels>(kernel_names)},
      {"HYFFT_EFFORT", Reach::all_ranks, Tuned::no, &Settings::effort, &Options::effort,
       words<Effort>(effort_names)},
      {"HYFFT_TUNE_SECONDS", Reach::all_ranks, Tuned::no, &Settings::tune_seconds, &Options::tune_seconds,
       numbers(0.001, 1e6)},
      {"HYFFT_CACHE_DIR", Reach::own_rank, Tuned::no, &Settings::cache_dir, &Options::cache_dir, paths()},
      {"HYFFT_MACHINE", Reach::all_ranks, Tuned::no, &Settings::machine, &Options::machine, paths()},
      {"HYFFT_TIMEOUT", Reach::own_rank, Tuned::no, &Settings::timeout, &Options::timeout,
       numbers(0.001, 1e9, "off")},
      {"HYFFT_TRACE", Reach::all_ranks, Tuned::no, &Settings::trace, &Options::trace, paths()},
      {"HYFFT_TIMINGS", Reach::all_ranks, Tuned::no, &Settings::timings, &Options::timings,
       words<bool>(switch_names)},
      {"HYFFT_GRAPH_EVENTS", Reach::own_rank, Tuned::no, &Settings::graph_events, &Options::graph_events,
       words<bool>(switch_names)},
      {"HYFFT_MPS_BARRIERS", Reach::all_ranks, Tuned::no, &Settings::mps_barriers, &Options::mps_barriers,
       words<bool>(switch_names)},
      {"HYFFT_LOG", Reach::own_rank, Tuned::no, &Settings::log, &Options::log, words<Log>(log_names)},
  };
  return settings;
}

}  // namespace

Settings resolve(const Options& options, const Options& defaults) {
  Settings settings;
  for (const Setting& setting : table()) {
    std::optional<std::string> option = setting.option_text(options);
    if (!option) option = setting.option_text(defaults);
    const char* variable = std::getenv(setting.name);
    const std::string_view text = option ? *option : trim(variable == nullptr ? "" : variable);
    if (!text.empty() && !setting.read(text, settings)) {
      fail("{}{} is '{}'; valid values are {}", option ? "the option that stands for " : "", setting.name,
           text, setting.valid);
    }
  }
  return settings;
}

void set_option(Options& options, std::string_view name, std::string_view text) {
  std::vector<std::string> known;
  for (const Setting& setting : table()) {
    if (!setting.read_option || !is_word(name, known.emplace_back(setting.member()))) continue;
    if (setting.read_option(trim(text), options)) return;
    fail("the option {} is '{}'; valid values are {}", name, text, setting.valid);
  }
  fail("there is no option '{}'; the options are {}", name, fmt::join(known, ", "));
}

std::vector<Fact> list_settings(const Settings& settings) {
  std::vector<Fact> facts;
  for (const Setting& setting : table()) facts.push_back({setting.name, setting.write(settings)});
  return facts;
}

std::vector<Fact> list_shared_settings(const Settings& settings) {
  std::vector<Fact> facts;
  for (const Setting& setting : table()) {
    if (setting.reach == Reach::all_ranks) facts.push_back({setting.name, setting.write(settings)});
  }
  return facts;
}

std::vector<Fact> list_tuned_settings(const Settings& settings) {
  std::vector<Fact> facts;
  for (const Setting& setting : table()) {
    if (setting.tuned == Tuned::yes) facts.push_back({setting.member(), setting.write(settings)});
  }
  return facts;
}

std::vector<std::string> warn_about_unknown_variables() {
  std::vector<std::string_view> known;
  for (const Setting& setting : table()) known.emplace_back(setting.name);
  std::vector<std::string> warnings;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::string_view name = assignment.substr(0, assignment.find('='));
    if (is_word(name, "hyfft_root") || is_word(name, "hyfft_dir")) continue;  // CMake's
    if (is_word(name.substr(0, prefix.size()), prefix) && std::ranges::count(known, name) == 0) {
      warnings.push_back(fmt::format("{} is not a setting and is ignored; the settings are {}", name,
                                     fmt::join(known, ", ")));
    }
  }
  return warnings;
}

std::string name_of(Peer peer) { return words<Peer>(peer_names).write(peer); }
std::string name_of(MpiRoute route) { return words<MpiRoute>(route_names).write(route); }
std::string name_of(Exchange transport_kind) {
  return words<Exchange>(transport_names).write(transport_kind);
}

}  // namespace hyfft
