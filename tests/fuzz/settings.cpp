// Lines of NAME=VALUE: variables if the name is in capitals, and else options.
#include "framework/setup/settings.hpp"

#include <unistd.h>

#include <sstream>
#include <utility>

#include "tests/fuzz/target.hpp"

namespace {

/// Replaces the process's environment, since setenv never frees a value.
class Environment {
 public:
  explicit Environment(std::vector<std::string> assignments) : assignments_(std::move(assignments)) {
    for (std::string& assignment : assignments_) entries_.push_back(assignment.data());
    entries_.push_back(nullptr);
    environ = entries_.data();
  }
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;
  ~Environment() { environ = outer_; }

 private:
  std::vector<std::string> assignments_;
  std::vector<char*> entries_;
  char** outer_ = environ;
};

std::vector<std::string> resolve_in(const std::vector<std::string>& variables,
                                    const hyfft::Options& options) {
  const Environment environment(variables);
  hyfft::warn_about_unknown_variables();
  std::vector<std::string> assignments;
  for (const auto& [name, value] : hyfft::list_settings(hyfft::resolve(options)))
    assignments.emplace_back(name).append("=").append(value);
  return assignments;
}

}  // namespace

void parse(std::string_view input) {
  std::vector<std::string> variables;
  hyfft::Options options;
  std::istringstream lines{std::string(input.substr(0, input.find('\0')))};
  for (std::string line; std::getline(lines, line);) {
    const std::size_t sign = line.find('=');
    if (line.starts_with('H')) {
      variables.push_back(line);
    } else {
      hyfft::set_option(options, line.substr(0, sign), line.substr(sign + 1));
    }
  }
  const std::vector<std::string> listed = resolve_in(variables, options);
  try {
    expect(resolve_in(listed, {}) == listed, "settings mean the same when set as they are listed");
  } catch (const hyfft::Error&) {
    expect(false, "settings are valid when set as they are listed");
  }
}
