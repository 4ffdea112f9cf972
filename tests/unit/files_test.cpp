// The atomic writing of files, which the library and the program share.
#include "base/files.hpp"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "tests/support/testing.hpp"

namespace hyfft::test::files_tests {
namespace {

namespace fs = std::filesystem;
using enum DraftFile::Named;

std::string text_of(const fs::path& path) { return read_file(path, 100); }

TEST(UnitFiles, AReplacedFileKeepsItsPermissionsAndItsLinks) {
  for (const DraftFile::Named named : {if_unavoidable, always}) {
    const Folder folder;
    const fs::path link = folder.path() / "link";
    fs::create_symlink("second link", link);
    fs::create_symlink("file", folder.path() / "second link");
    write_file(link, "old");
    constexpr fs::perms permissions = fs::perms::owner_all | fs::perms::group_read;
    fs::permissions(folder.path() / "file", permissions);

    DraftFile draft(link, named);
    write_at(draft.descriptor(), "new", 0);
    EXPECT_EQ(text_of(link), "old");
    draft.commit();
    EXPECT_EQ(text_of(folder.path() / "file"), "new");
    EXPECT_EQ(fs::status(link).permissions(), permissions);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 3);
  }
}

TEST(UnitFiles, WhatMustNotBeReplacedIsRefused) {
  const Folder folder;
  const auto error_for = [&](const char* name) {
    return error_of([&] { write_file(folder.path() / name, "new"); });
  };
  write_file(folder.path() / "protected", "old");
  DraftFile begun_before(folder.path() / "protected");
  fs::permissions(folder.path() / "protected", fs::perms::owner_read);
  EXPECT_TRUE(says(error_for("protected"), "write-protected"));
  EXPECT_TRUE(says(error_of([&] { begun_before.commit(); }), "write-protected"));
  EXPECT_EQ(text_of(folder.path() / "protected"), "old");

  ASSERT_EQ(mkfifo((folder.path() / "fifo").c_str(), S_IRWXU), 0);
  EXPECT_TRUE(says(error_for("fifo"), "not a plain file"));
  EXPECT_TRUE(says(error_for("."), "not a plain file"));
  fs::create_symlink("loop", folder.path() / "loop");
  EXPECT_TRUE(says(error_for("loop"), "symbolic links"));
  fs::create_symlink("no folder/file", folder.path() / "dangling");
  EXPECT_TRUE(says(error_for("dangling"), "No such file"));
}

/// Returns the status of a child process that does the work.
int status_of_child(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    work();
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

TEST(UnitFiles, ASignalRemovesTheNamedDraftsOfTheProcessThatItEnds) {
  const Folder folder;
  const DraftFile parents(folder.path() / "parent's", always);
  for (const int number : {SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGALRM, SIGUSR2, SIGRTMIN + 1}) {
    const int status = status_of_child([&] {
      std::signal(number, SIG_DFL);
      const DraftFile first(folder.path() / "first", always);
      const DraftFile second(folder.path() / "second", always);
      {
        const DraftFile gone(folder.path() / "third", always);
      }
      std::raise(number);
    });
    EXPECT_EQ(WTERMSIG(status), number);
    EXPECT_EQ(folder.files(), std::vector{parents.path()});
  }
}

TEST(UnitFiles, TheProgramsOwnHandlingOfSignalsIsKept) {
  const Folder folder;
  const int status = status_of_child([&] {
    std::signal(SIGHUP, SIG_IGN);
    std::signal(SIGTERM, SIG_DFL);
    {
      DraftFile draft(folder.path() / "file", always);
      std::raise(SIGHUP);
      draft.commit();
    }
    if (std::signal(SIGTERM, SIG_DFL) != SIG_DFL || std::signal(SIGHUP, SIG_IGN) != SIG_IGN) _exit(1);
  });
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(exists(folder.path() / "file"));
}

}  // namespace
}  // namespace hyfft::test::files_tests
