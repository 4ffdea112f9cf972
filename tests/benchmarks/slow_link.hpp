// Simulates a slow network on any MPI, by intercepting MPI_Isend, MPI_Irecv and MPI_Testsome.
#pragma once

#include <cstdint>

namespace slow_link {

/// Each rank gets one outgoing and one incoming link, which carry one message at a time. A message is queued
/// on its link once the real transfer has finished, so both ends have posted it, and it holds both ends'
/// buffers until its last byte has passed. A rate of 0 drops all messages: they finish at once and move
/// nothing.
void set_rate(double bytes_per_second);

/// The total since the process started.
std::int64_t bytes_sent();

}  // namespace slow_link
