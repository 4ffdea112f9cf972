#include "framework/model/hardware.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/fail.hpp"
#include "base/files.hpp"
#include "base/record.hpp"

namespace hyfft::model {
namespace {

using Json = Record::Json;

constexpr int version = 1;
constexpr int max_gpus_per_node = 64;
constexpr int max_cards_per_node = 64;

/// What it means that a file leaves a key out.
enum class Absence { error, zero, generic };

struct Quantity {
  const char* key;
  double Hardware::* member;
  double unit;
  double least;  ///< in that unit; the bounds catch a value that is given in another unit
  double most;
  Absence absence = Absence::generic;
};

constexpr double micro = 1e-6;
constexpr double mega = 1e6;
constexpr double giga = 1e9;

constexpr std::array<Quantity, 18> quantities{{
    {"memory_gb", &Hardware::memory_bytes, giga, 0.1, 1e4, Absence::error},
    {"memory_gb_per_s", &Hardware::memory_rate, giga, 0.1, 1e6, Absence::error},
    {"cache_mb", &Hardware::cache_bytes, mega, 0, 1e4, Absence::zero},
    {"cache_gb_per_s", &Hardware::cache_rate, giga, 0, 1e6, Absence::zero},
    {"peer_gb_per_s", &Hardware::peer_rate, giga, 0, 1e6, Absence::zero},
    {"host_gb_per_s", &Hardware::host_rate, giga, 0.001, 1e6, Absence::error},
    {"network_gb_per_s", &Hardware::network_rate, giga, 0, 1e6, Absence::zero},
    {"pass_ratio", &Hardware::pass_ratio, 1, 0.1, 100},
    {"ragged_ratio", &Hardware::ragged_ratio, 1, 0.1, 100},
    {"kernel_us", &Hardware::kernel_seconds, micro, 0.001, 1e6},
    {"launch_us", &Hardware::launch_seconds, micro, 0.001, 1e6},
    {"event_us", &Hardware::event_seconds, micro, 0.001, 1e6},
    {"wait_us", &Hardware::wait_seconds, micro, 0.001, 1e6},
    {"message_us", &Hardware::message_seconds, micro, 0.001, 1e6},
    {"network_us", &Hardware::network_seconds, micro, 0.001, 1e6},
    {"graph_us", &Hardware::graph_seconds, micro, 0.001, 1e6},
    {"graph_part_us", &Hardware::graph_part_seconds, micro, 0.001, 1e6},
    {"barrier_us", &Hardware::barrier_seconds, micro, 0.001, 1e6},
}};

// In the order of `CudaAwareMpi`.
constexpr std::array cuda_aware_mpi_words{"no", "one_gpu", "several_gpus"};

bool take_flag(Record& record, const char* key, bool otherwise) {
  const Json value = record.take(key);
  if (value.is_null()) return otherwise;
  if (!value.is_boolean())
    fail("'{}' is {}, but it must be true or false, with no quotes", key, value.dump());
  return value.get<bool>();
}

CudaAwareMpi take_cuda_aware_mpi(Record& record) {
  const Json value = record.take("cuda_aware_mpi");
  if (value.is_null()) return Hardware{}.cuda_aware_mpi;
  const auto* word =
      std::ranges::find_if(cuda_aware_mpi_words, [&](const char* one) { return value == one; });
  if (word == cuda_aware_mpi_words.end()) {
    fail(R"('cuda_aware_mpi' is {}, but it must be one of "{}")", value.dump(),
         fmt::join(cuda_aware_mpi_words, R"(", ")"));
  }
  return static_cast<CudaAwareMpi>(word - cuda_aware_mpi_words.begin());
}

}  // namespace

Hardware parse_hardware(std::string_view json) {
  Record record(json, "hyfft_machine", version);
  for (const char* for_people : {"name", "source"}) record.take(for_people);

  Hardware hardware{.nodes = record.count("nodes", max_gpus, 1),
                    .gpus_per_node = record.count("gpus_per_node", max_gpus_per_node, std::nullopt)};
  hardware.is_one_gpu = take_flag(record, "one_gpu", false);
  hardware.cards_per_node = record.count("cards_per_node", max_cards_per_node, 1);
  hardware.cards_per_rank = record.count("cards_per_rank", max_cards_per_node, hardware.cards_per_node);
  hardware.ranks_per_node = record.count("ranks_per_node", max_gpus_per_node, 1);
  hardware.cuda_aware_mpi = take_cuda_aware_mpi(record);
  hardware.peer_stores_pay = take_flag(record, "peer_stores_pay", true);
  for (const auto& [key, member, unit, least, most, absence] : quantities) {
    const double usual = absence == Absence::zero ? 0 : hardware.*member / unit;
    hardware.*member = unit * record.number(key, least, most,
                                            absence == Absence::error ? std::nullopt : std::optional(usual));
  }
  record.finish();
  if (hardware.ranks_per_node > hardware.gpus_per_node) {
    fail("'ranks_per_node' is {}, but it must be at most 'gpus_per_node', which is {}",
         hardware.ranks_per_node, hardware.gpus_per_node);
  }
  if (hardware.cards_per_rank > hardware.cards_per_node) {
    fail("'cards_per_rank' is {}, but it must be at most 'cards_per_node', which is {}",
         hardware.cards_per_rank, hardware.cards_per_node);
  }
  if (hardware.cache_bytes > 0 && hardware.cache_rate < hardware.memory_rate)
    fail("it has 'cache_mb', so it needs a 'cache_gb_per_s' of at least 'memory_gb_per_s'");
  return hardware;
}

Hardware read_hardware(const std::string& path) {
  try {
    return parse_hardware(read_file(path, Record::max_bytes));
  } catch (const Error& error) {
    fail("cannot use the machine file '{}': {}", path, error.what());
  }
}

void write_hardware(const std::string& path, const Hardware& hardware, const std::string& name,
                    const std::string& source) {
  Json json{{"hyfft_machine", version},
            {"name", name},
            {"source", source},
            {"nodes", hardware.nodes},
            {"gpus_per_node", hardware.gpus_per_node},
            {"one_gpu", hardware.is_one_gpu},
            {"ranks_per_node", hardware.ranks_per_node},
            {"cards_per_node", hardware.cards_per_node},
            {"cards_per_rank", hardware.cards_per_rank},
            {"cuda_aware_mpi", cuda_aware_mpi_words.at(static_cast<std::size_t>(hardware.cuda_aware_mpi))},
            {"peer_stores_pay", hardware.peer_stores_pay}};
  for (const Quantity& quantity : quantities) {
    const double value = std::clamp(hardware.*quantity.member / quantity.unit, quantity.least, quantity.most);
    json[quantity.key] = std::round(1000 * value) / 1000;
  }
  try {
    write_record(path, json);
  } catch (const Error& error) {
    fail("cannot write the machine file '{}': {}", path, error.what());
  }
}

}  // namespace hyfft::model
