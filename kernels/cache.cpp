#include "kernels/cache.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>
#include <string_view>
#include <system_error>

#include "kernels/fail.hpp"

namespace hyfft::cache {
namespace {

namespace fs = std::filesystem;

std::size_t hash(std::string_view text) { return std::hash<std::string_view>()(text); }

fs::path path_of(const fs::path& folder, const std::string& key) {
  return folder / fmt::format("{:016x}.kernel", hash(key));
}

// An entry is this line, the key and the value. Holding the whole key, it cannot be taken for another.
std::string first_line(const std::string& key, std::string_view value) {
  return fmt::format("hyfft kernel, format 1, key of {} bytes, checksum {:016x}\n", key.size(), hash(value));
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
  const fs::path draft = folder / fmt::format(".{:08x}.draft", std::random_device()());
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) {
    std::ofstream file(draft, std::ios::binary);
    file << first_line(key, value) << key << value;
    file.close();
    if (!file) error.assign(errno, std::generic_category());
  }
  if (!error) fs::rename(draft, path_of(folder, key), error);
  if (!error) return;
  const std::string reason = error.message();
  fs::remove(draft, error);
  fail(
      "cannot keep compiled kernels in '{}' ({}), so each run compiles them again; set HYFFT_CACHE_DIR to "
      "another folder, or to off",
      folder.string(), reason);
}

}  // namespace hyfft::cache
