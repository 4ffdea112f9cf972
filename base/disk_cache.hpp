// Compiled kernels on disk. Any number of processes may share a folder.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace hyfft::cache {

/// Under XDG_CACHE_HOME, or else ~/.cache. Empty if there is neither.
std::filesystem::path default_folder();

/// Nothing unless the folder holds an undamaged entry for exactly that key.
std::optional<std::string> read(const std::filesystem::path& folder, const std::string& key);

/// By rename, so that a reader sees a whole entry or none. Throws if the folder cannot be written.
void write(const std::filesystem::path& folder, const std::string& key, const std::string& value);

}  // namespace hyfft::cache
