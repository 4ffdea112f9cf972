#include "base/disk_cache.hpp"

#include <fstream>
#include <thread>

#include "tests/support/testing.hpp"

namespace hyfft::test::cache_units {
namespace {

TEST(UnitCache, GivesBackOnlyAnUndamagedEntryOfTheSameKey) {
  const Folder folder;
  const std::string value("machine\0code\r\n", 14);
  EXPECT_FALSE(cache::read(folder.path(), "key"));
  cache::write(folder.path(), "key", value);
  EXPECT_EQ(cache::read(folder.path(), "key"), value);
  EXPECT_FALSE(cache::read(folder.path(), "other"));

  const std::filesystem::path file = folder.files().at(0);
  std::filesystem::resize_file(file, std::filesystem::file_size(file) - 1);
  EXPECT_FALSE(cache::read(folder.path(), "key"));
  std::ofstream(file, std::ios::app) << 'x';
  EXPECT_FALSE(cache::read(folder.path(), "key"));
}

TEST(UnitCache, ManyMayShareAFolder) {
  const Folder folder;
  const std::string value(100'000, 'v');
  {
    std::vector<std::jthread> users(4);
    for (std::jthread& user : users) {
      user = std::jthread([&] {
        for (int i = 0; i < 30; ++i) {
          cache::write(folder.path(), "key", value);
          EXPECT_TRUE(cache::read(folder.path(), "key") == value);
        }
      });
    }
  }
  EXPECT_EQ(folder.files().size(), 1);
}

}  // namespace
}  // namespace hyfft::test::cache_units
