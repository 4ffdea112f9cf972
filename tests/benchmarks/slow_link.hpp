// Makes a slow network of any MPI, by standing in for MPI_Isend, MPI_Irecv and MPI_Testsome.
#pragma once

#include <cstdint>

namespace slow_link {

/// A rank gets one link out and one link in, each carrying one message at a time. A message takes its turn
/// once the real one is through, so both ends have posted it, and holds both ends' buffers to the last byte.
/// A rate of 0 drops all messages: they finish at once and move nothing.
void set_rate(double bytes_per_second);

/// Over the life of the process.
std::int64_t bytes_sent();

}  // namespace slow_link
