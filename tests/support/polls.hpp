// Counts the calls of MPI_Testsome, which `tests/library/engine_test.cpp` intercepts for all tests.
#pragma once

#include <atomic>
#include <cstdint>

namespace hyfft::test {

inline std::atomic<std::int64_t> polls_of_mpi = 0;

}  // namespace hyfft::test
