#include "apps/transform/npy_writer.hpp"

#include <array>
#include <climits>
#include <csignal>
#include <random>
#include <utility>

namespace app {

namespace fs = std::filesystem;

namespace {

std::array<char, PATH_MAX> draft_to_remove{};

// So that Ctrl-C, or the launcher ending the job, leaves no half-written file.
void remove_when_interrupted(const fs::path& draft) {
  draft.native().copy(draft_to_remove.data(), draft_to_remove.size() - 1);
  for (const int interruption : {SIGINT, SIGTERM}) {
    std::signal(interruption, [](int number) {
      unlink(draft_to_remove.data());
      std::signal(number, SIG_DFL);
      std::raise(number);
    });
  }
}

}  // namespace

NpyWriter::Draft::~Draft() {
  std::error_code ignored;
  fs::remove(path, ignored);
}

NpyWriter::NpyWriter(std::string path, const NpyHeader& header)
    : path_(std::move(path)), header_(header), header_text_(write_npy_header(header)) {
  on_all_ranks([&] {
    if (is_root()) naming_the_file([&] { start_draft(); });
  });
  const std::string draft = broadcast(draft_.path);
  on_all_ranks([&] {
    if (is_root()) return;
    if (!fs::exists(draft))
      fail("cannot write '{}': this rank does not see rank 0's folder; use a shared file system", path_);
    naming_the_file([&] { file_.emplace(draft, O_WRONLY); });
  });
}

void NpyWriter::start_draft() {
  target_ = fs::weakly_canonical(path_);
  const fs::file_status old = fs::status(target_);
  if (fs::exists(old) && !fs::is_regular_file(old)) fail("it exists and is not a plain file");
  const fs::path draft = target_.parent_path() / fmt::format(".hyfft-{:08x}.draft", std::random_device()());
  file_.emplace(draft, O_WRONLY | O_CREAT | O_EXCL);
  draft_.path = draft;
  remove_when_interrupted(draft);
  write_bytes(header_text_.data(), std::ssize(header_text_), 0);
}

void NpyWriter::write(const Box& box, const void* values) const {
  const Index3 size = header_.size();
  const Index3 extents = box.extents();
  // Rows that follow each other in the file are written at once.
  Index run = extents[2];
  if (extents[2] == size[2]) run *= extents[1] * (extents[1] == size[1] ? extents[0] : 1);
  const hyfft::Layout in_file{{{}, size}};
  naming_the_file([&] {
    for (Index done = 0; done < box.volume(); done += run) {
      const Index row = done / extents[2];
      const Index offset =
          in_file.offset({box.lower[0] + row / extents[1], box.lower[1] + row % extents[1], box.lower[2]});
      write_bytes(static_cast<const char*>(values) + done * header_.item_bytes, run * header_.item_bytes,
                  std::ssize(header_text_) + offset * header_.item_bytes);
    }
  });
}

void NpyWriter::finish() {
  on_all_ranks([&] { naming_the_file([&] { require(fsync(file_.value().descriptor()) == 0); }); });
  on_all_ranks([&] {
    if (!is_root()) return;
    naming_the_file([&] {
      if (fs::exists(target_)) fs::permissions(draft_.path, fs::status(target_).permissions());
      fs::rename(draft_.path, target_);
    });
  });
}

void NpyWriter::write_bytes(const char* bytes, Index count, Index offset) const {
  for (Index done = 0; done < count;) {
    const Index written = pwrite(file_.value().descriptor(), bytes + done, count - done, offset + done);
    require(written > 0);
    done += written;
  }
}

void NpyWriter::naming_the_file(const std::function<void()>& work) const {
  try {
    work();
  } catch (const fs::filesystem_error& error) {
    fail("cannot write '{}': {}", path_, error.code().message());
  } catch (const hyfft::Error& error) {
    fail("cannot write '{}': {}", path_, error.what());
  }
}

}  // namespace app
