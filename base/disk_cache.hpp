// The cache of compiled kernels on disk. Any number of processes may share one folder.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace hyfft::cache {

/// A folder under XDG_CACHE_HOME, or else under ~/.cache. The path is empty if neither is known.
std::filesystem::path default_folder();

/// Returns nothing unless the folder holds an undamaged entry for exactly that key.
std::optional<std::string> read(const std::filesystem::path& folder, const std::string& key);

/// Writes atomically, so a reader sees a whole entry or none. Throws if the folder cannot be written.
void write(const std::filesystem::path& folder, const std::string& key, const std::string& value);

}  // namespace hyfft::cache
