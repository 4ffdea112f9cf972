// The process's list of deferred frees: resources whose owner is gone, but which MPI or another rank may
// still be using. A destructor cannot wait for other ranks, so later calls of hyfft poll the list instead.
#pragma once

#include <exception>
#include <functional>

#include "comm/bootstrap/mpi_status.hpp"

namespace hyfft {

/// What must happen before a resource can be freed.
enum class FreeAfter {
  mpi_thread,      ///< a thread that may call MPI polls the list
  close_messages,  ///< every rank has sent its close message on a communicator
  requests,        ///< MPI has finished its requests on a buffer
  peers_close,     ///< the ranks of an IPC group have closed their IPC handles; testing this needs no MPI
};

/// Adds an entry to the list. `try_free` must not wait. It is called by later polls until it returns true,
/// and is then destroyed together with all that it has captured.
void defer_free(FreeAfter condition, std::function<bool()> try_free);

/// For destructors. Runs `release` now if this thread may call MPI, and otherwise defers it. After
/// MPI_Finalize, and in a forked child, it does nothing.
template <class Release>
void release_with_mpi(Release release) noexcept try {
  if (is_mpi_inherited() || is_mpi_finalized()) return;
  if (may_thread_call_mpi()) {
    release();
  } else {
    defer_free(FreeAfter::mpi_thread, [release]() mutable {
      release();
      return true;
    });
  }
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is safe never to free it
}

/// Frees what can be freed now. Of the entries that wait for MPI messages it tests only a few: the newest
/// first, and then the others in rotation.
void poll_deferred_frees() noexcept;
/// Tests only the `peers_close` entries, so any thread may call it at any time.
void poll_deferred_frees_without_mpi() noexcept;

/// For ranks that are about to allocate together. It polls for up to 0.1 s, while there are entries that wait
/// for MPI messages and have not yet outlasted such a wait.
void await_deferred_frees();

}  // namespace hyfft
