#include "base/disk_cache.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string_view>

#include "base/digest.hpp"
#include "base/fail.hpp"
#include "base/files.hpp"

namespace hyfft::cache {
namespace {

namespace fs = std::filesystem;

fs::path path_of(const fs::path& folder, const std::string& key) {
  return folder / (digest(key) + ".kernel");
}

// An entry consists of this line, the key and the value. It holds the whole key, so two keys with the same
// hash cannot be confused.
std::string first_line(const std::string& key, std::string_view value) {
  return fmt::format("hyfft kernel, format 1, key of {} bytes, checksum {}\n", key.size(), digest(value));
}

}  // namespace

fs::path default_folder() {
  const char* caches = std::getenv("XDG_CACHE_HOME");
  if (caches != nullptr && fs::path(caches).is_absolute()) return fs::path(caches) / "hyfft";
  const char* home = std::getenv("HOME");
  return home == nullptr || *home == 0 ? fs::path() : fs::path(home) / ".cache" / "hyfft";
}

std::optional<std::string> read(const fs::path& folder, const std::string& key) {
  std::ostringstream bytes;
  bytes << std::ifstream(path_of(folder, key), std::ios::binary).rdbuf();
  const std::string entry = bytes.str();
  const std::size_t start = first_line(key, "").size() + key.size();
  if (entry.size() <= start) return std::nullopt;
  std::string value = entry.substr(start);
  if (!entry.starts_with(first_line(key, value) + key)) return std::nullopt;
  return value;
}

void write(const fs::path& folder, const std::string& key, const std::string& value) {
  try {
    fs::create_directories(folder);
    write_file(path_of(folder, key), first_line(key, value) + key + value);
  } catch (const std::runtime_error& error) {
    fail(
        "cannot keep compiled kernels in '{}' ({}), so each run compiles them again; set HYFFT_CACHE_DIR to "
        "another folder, or to off",
        folder.string(), error.what());
  }
}

}  // namespace hyfft::cache
