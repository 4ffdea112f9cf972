#include "framework/tuning/tuning_file.hpp"

#include <array>

#include "base/digest.hpp"
#include "base/fail.hpp"
#include "base/record.hpp"

namespace hyfft::tuning {
namespace {

constexpr int version = 1;
constexpr double longest_seconds = 1e9;
constexpr std::array key_parts{std::pair("problem", &Key::problem), std::pair("machine", &Key::machine),
                               std::pair("settings", &Key::settings)};
constexpr std::array choice_names{"parts", "stages",    "cut",      "chunks", "streams",
                                  "peer",  "mpi_route", "exchange", "kernels"};

}  // namespace

std::filesystem::path path_of(const std::filesystem::path& cache_dir, const Key& key) {
  return cache_dir / "tuning" /
         (digest(fmt::format("{}\n{}\n{}", key.problem, key.machine, key.settings)) + ".json");
}

Entry parse_entry(std::string_view text, const Key& key) {
  Record record(text, "hyfft_tuning", version);
  for (const auto& [name, member] : key_parts) {
    if (const Record::Json given = record.take(name);
        !given.is_string() || given.get<std::string>() != key.*member)
      fail("its '{}' is {}, but this plan's is \"{}\"", name, given.is_null() ? "missing" : given.dump(),
           key.*member);
  }
  Entry entry{{.seconds = record.number("seconds", 0, longest_seconds),
               .estimate_seconds = record.number("estimate_seconds", 0, longest_seconds)},
              record.number("stopped_at_seconds", 0, longest_seconds, 0)};
  entry.result.is_complete = entry.limit_seconds == 0;
  for (const char* name : choice_names) {
    if (const Record::Json value = record.take(name); !value.is_null())
      entry.result.choice[name] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  record.finish();
  return entry;
}

void write_entry(const std::filesystem::path& path, const Key& key, const Entry& entry) {
  Record::Json object{{"hyfft_tuning", version}};
  for (const auto& [name, member] : key_parts) object[name] = key.*member;
  for (const auto& [name, value] : entry.result.choice) object[name] = value;
  object["seconds"] = entry.result.seconds;
  object["estimate_seconds"] = entry.result.estimate_seconds;
  if (!entry.result.is_complete) object["stopped_at_seconds"] = entry.limit_seconds;
  write_record(path, object);
}

}  // namespace hyfft::tuning
