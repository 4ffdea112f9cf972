// The files that tuning leaves.
#include "framework/tuning/tuning_file.hpp"
#include "tests/fuzz/target.hpp"

void parse(std::string_view input) {
  const hyfft::tuning::Entry entry = hyfft::tuning::parse_entry(input, {"p", "m", "s"});
  expect(entry.result.seconds >= 0 && entry.result.estimate_seconds >= 0, "times are not negative");
}
