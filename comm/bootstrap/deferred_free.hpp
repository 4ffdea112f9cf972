// What cannot be given back to MPI at once: a handle whose owner ends on the wrong thread, and a communicator
// on which messages may still be under way, with their memory. MPI would hand them to the next communicator
// that gets its number.
#pragma once

#include <mpi.h>

#include <functional>
#include <memory>
#include <vector>

namespace hyfft {

/// For destructors. Runs `release` now if this thread may call MPI, and otherwise leaves it to
/// `poll_deferred_frees`. After MPI_Finalize it does nothing.
void release_with_mpi(const std::function<void()>& release) noexcept;

/// Says farewell to the other ranks. The communicator is freed once all of them have done the same, and all
/// that they sent before has been thrown away. Nothing waits for that.
void close_communicator(MPI_Comm communicator, int close_tag) noexcept;

/// Keeps `memory` until the requests are over, as they will be once their peers have retired the
/// communicator.
void keep_until_over(std::vector<MPI_Request> requests, std::shared_ptr<void> memory) noexcept;

/// Runs the releases that were put off. Then looks at a few retired communicators and a few of those
/// memories, the newest first and the others in turn, and frees those that it can.
void poll_deferred_frees() noexcept;

/// For when the ranks are in step and need memory. It goes on looking for a moment, while any is left that
/// has not had such a moment yet.
void await_deferred_frees();

}  // namespace hyfft
