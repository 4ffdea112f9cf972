// Summarises where a call's time and bytes went, for `timings()`. It needs no device and no MPI.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "framework/trace/span.hpp"

namespace hyfft::engine {

/// With more ranks, a list of all pairs would be too long to give to each of them.
constexpr int most_ranks_with_pairs = 512;

/// The summary of its own spans that one of `ranks` ranks sends to the others.
std::string digest(std::span<const Span> spans, int ranks);

/// The JSON object, from the digest of every rank.
std::string summarise(const std::vector<std::string>& digests);

}  // namespace hyfft::engine
