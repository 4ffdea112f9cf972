// The form of hyfft's stored files: one JSON object of numbers and text, with a version.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hyfft {

/// A parsed file. The reader takes the keys that it knows one by one, and `finish` then reports any that are
/// unknown or missing. Errors give only the cause, to which the caller adds the path.
class Record {
 public:
  using Json = nlohmann::ordered_json;

  static constexpr std::size_t max_bytes = 65536;

  /// The key `format` must have the value `version`. The letter case of keys does not matter.
  Record(std::string_view text, const char* format, int version);

  /// Removes a key and returns its value, which is null if the key is absent.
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
