#include "base/record.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/fail.hpp"
#include "base/files.hpp"

namespace hyfft {
namespace {

using Json = Record::Json;

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return text;
}

Json parse_object(std::string_view text) {
  std::set<std::string> keys;
  const auto take_key = [&](int depth, Json::parse_event_t event, Json& parsed) {
    if (depth > 1) fail("it has a list or an object where only numbers and text belong");
    if (event != Json::parse_event_t::key) return true;
    const std::string key = lower_case(parsed.get<std::string>());
    if (!keys.insert(key).second) fail("it has '{}' twice; keep one", key);
    return true;
  };
  try {
    Json object = Json::parse(text, take_key, true, true);
    if (!object.is_object()) fail("it holds no JSON object");
    return object;
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    fail("it is not JSON in UTF-8:{}", cause.substr(cause.find(']') + 1));
  }
}

}  // namespace

Record::Record(std::string_view text, const char* format, int version) {
  const Json object = parse_object(text);
  for (const auto& [key, value] : object.items()) object_[lower_case(key)] = value;
  if (const Json given = take(format); given != version) {
    fail("its version, '{}', is {}, but this hyfft reads version {}, a plain number", format,
         given.is_null() ? "missing" : given.dump(), version);
  }
}

Json Record::take(const char* key) {
  known_.push_back(key);
  Json value = object_.value(key, Json());
  object_.erase(key);
  return value;
}

double Record::number(const char* key, double least, double most, std::optional<double> otherwise) {
  const Json value = take(key);
  if (value.is_null() && otherwise) return *otherwise;
  if (value.is_null()) {
    missing_.push_back(key);
    return least;
  }
  if (!value.is_number() || value < least || value > most)
    fail("'{}' is {}, but it must be a number from {} to {}, with no quotes", key, value.dump(), least, most);
  return value.get<double>();
}

int Record::count(const char* key, int most, std::optional<double> otherwise) {
  const double value = number(key, 1, most, otherwise);
  if (value != std::floor(value)) fail("'{}' is {}, but it must be a whole number", key, value);
  return static_cast<int>(value);
}

void Record::finish() const {
  if (!object_.empty())
    fail("'{}' is not a key; the keys are {}", object_.begin().key(), fmt::join(known_, ", "));
  if (!missing_.empty()) fail("it lacks {}", fmt::join(missing_, ", "));
}

void write_record(const std::filesystem::path& path, const Json& object) {
  write_file(path, object.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
}

}  // namespace hyfft
