// The release that these headers belong to, for C and C++. What works with one release works with every later
// one of the same major number.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): they are for `#if`
#define HYFFT_VERSION_MAJOR 1
#define HYFFT_VERSION_MINOR 1
#define HYFFT_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)
