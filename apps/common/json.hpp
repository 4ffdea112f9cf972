// JSON, with its keys in the order in which they were added.
#pragma once

#include <hyfft/context.hpp>
#include <nlohmann/json.hpp>
#include <optional>

namespace app {

using Json = nlohmann::ordered_json;

/// Collective.
inline Json report_of(const hyfft::Context& context) { return Json::parse(context.report()); }

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <class List>
Json or_null(const List& list) {
  return list.empty() ? Json() : Json(list);
}

}  // namespace app
