// The form of hyfft's stored files: one JSON object of numbers and text, with a version.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hyfft {

/// Gives out its keys one by one, and knows at the end which are valid. All errors name the bare cause.
class Record {
 public:
  using Json = nlohmann::ordered_json;

  static constexpr std::size_t max_bytes = 65536;

  /// The key `format` must have the value `version`. The letter case of keys does not matter.
  Record(std::string_view text, const char* format, int version);

  /// Null if it is absent.
  Json take(const char* key);
  double number(const char* key, double least, double most, std::optional<double> otherwise = {});
  int count(const char* key, int most, std::optional<double> otherwise = {});

  /// Throws for a key that was not taken and, after that, for one that is missing.
  void finish() const;

 private:
  Json object_ = Json::object();
  std::vector<const char*> known_;
  std::vector<const char*> missing_;
};

void write_record(const std::filesystem::path& path, const Record::Json& object);

}  // namespace hyfft
