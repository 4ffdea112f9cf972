// The entry point of libFuzzer. A parser may refuse an input with a hyfft::Error; any other exception is a
// bug.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <hyfft/types.hpp>
#include <string_view>

/// Each fuzzer defines it.
void parse(std::string_view input);

inline void expect(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "it is not true that %s\n", claim);
  std::abort();
}

// NOLINTNEXTLINE(misc-definitions-in-headers, readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t bytes) {
  try {
    parse({data, bytes});
  } catch (const hyfft::Error& error) {
    expect(*error.what() != '\0', "an error has a message");
  }
  return 0;
}
