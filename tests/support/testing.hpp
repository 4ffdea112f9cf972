// What all tests share. Unless its suite is named Unit*, a test is collective and runs on any number of
// ranks.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <hyfft/hyfft.hpp>
#include <optional>
#include <string>
#include <vector>

#include "kernels/device/shape.hpp"

namespace hyfft::test {

int rank();
int ranks();

/// Whether the program was started with --device=gpu.
bool on_gpu();
/// Host parts, or the visible GPUs round-robin over the ranks. A shorter list is the start of a longer one.
std::vector<Device> devices(int parts);
/// How many seeds a random test tries: `usual` times the value of --effort.
int seeds(int usual);
/// The value of --count, or else `seeds(usual)`.
int count_or(int usual);
/// The value of --seed, or else 0.
int first_seed();

/// The routes that this MPI can take with these devices.
std::vector<MpiRoute> usable_routes();
/// Collective. Whether NCCL is there, and would take `devices(parts)` of every rank.
bool can_use_nccl(int parts);

/// Chooses by the seed one of the usable routes, a link within the rank and a transport that go with it, and
/// the size of the IPC groups. With --default-paths, for GPUs that lack some links, it leaves them to hyfft.
void choose_route(Options& options, int seed);

/// The message of the Error that `work` throws, or "no error".
std::string error_of(const std::function<void()>& work);
::testing::AssertionResult says(const std::string& text, const std::string& words);
/// Collective.
::testing::AssertionResult fails_alike_everywhere(const std::function<void()>& work,
                                                  const std::string& words);

/// A new folder that is removed with the object.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::vector<std::filesystem::path> files() const;

 private:
  std::filesystem::path path_;
};

/// Sets an environment variable for as long as it lives.
class Variable {
 public:
  Variable(std::string name, const std::string& value);
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable();

 private:
  std::string name_;
  std::optional<std::string> outer_;
};

}  // namespace hyfft::test
