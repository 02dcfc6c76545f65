#include "merganser/resources.h"

#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

namespace merganser {
namespace {

namespace fs = std::filesystem;

// A machine's /proc and /sys, in a folder.
class ResourcesTest : public ::testing::Test {
 protected:
  void TearDown() override { fs::remove_all(root); }

  void write(const fs::path& path, const std::string& text) const {
    fs::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text << '\n';
  }
  void limit(const fs::path& path, const std::string& text) const { write("sys/fs/cgroup" / path, text); }

  // On a machine of 16 cores, whatever this one has.
  [[nodiscard]] ProcessLimits process_in(const std::string& memberships) const {
    write("proc/self/cgroup", memberships);
    ProcessLimits limits = read_process_limits(root);
    limits.cores[0].amount = 16;
    limits.affinity = 0xFFFF;
    return limits;
  }

  fs::path root = fs::temp_directory_path() / ("merganser-resources-" + std::to_string(getpid()));
};

TEST_F(ResourcesTest, AParentGroupLimitsItsChildren) {
  limit("job/memory.max", "4000");
  limit("job/cpu.max", "250000 100000");
  limit("job/step/memory.max", "max");
  limit("job/step/cpu.max", "max 100000");
  const MachineShare share = share_of(process_in("0::/job/step"), {});
  EXPECT_EQ(share.memory_bytes, 4000);
  EXPECT_EQ(share.cores, 3);
}

TEST_F(ResourcesTest, VersionOneIsReadWhereOnlyTheOwnGroupIsMounted) {
  limit("memory/memory.limit_in_bytes", "9223372036854771712");
  limit("memory/memory.stat", "cache 0\nhierarchical_memory_limit 5000");
  limit("cpu/cpu.cfs_quota_us", "200000");
  limit("cpu/cpu.cfs_period_us", "100000");
  const MachineShare share = share_of(process_in("5:cpuset:/\n4:memory:/pod/a\n3:cpu,cpuacct:/pod/a\n0::/"), {});
  EXPECT_EQ(share.memory_bytes, 5000);
  EXPECT_EQ(share.cores, 2);
}

TEST_F(ResourcesTest, OnlyASharedLimitIsDivided) {
  limit("pod/memory.max", "9000");
  limit("pod/a/memory.max", "4000");
  limit("pod/a/cpu.max", "400000 100000");
  limit("pod/b/memory.max", "8000");
  const ProcessLimits a = process_in("0::/pod/a");
  const ProcessLimits b = process_in("0::/pod/b");
  EXPECT_EQ(share_of(a, std::vector{a, b}).memory_bytes, 4000);
  EXPECT_EQ(share_of(a, std::vector{a, b}).cores, 4);
  EXPECT_EQ(share_of(b, std::vector{a, b}).memory_bytes, 4500);
  EXPECT_EQ(share_of(a, std::vector{a, a}).memory_bytes, 2000);

  write("proc/sys/kernel/random/boot_id", "another machine");
  EXPECT_EQ(share_of(a, std::vector{a, process_in("0::/pod/a")}).memory_bytes, 4000);
}

TEST_F(ResourcesTest, OnlySharedCoresAreDivided) {
  ProcessLimits a = process_in("0::/");
  ProcessLimits b = a;
  a.affinity = 0x003F;
  b.affinity = 0xFF00;
  EXPECT_EQ(share_of(a, std::vector{a, b}).cores, 6);
  EXPECT_EQ(share_of(a, std::vector{a, a, a}).cores, 2);
}

TEST_F(ResourcesTest, AffinityIsRead) {
  std::jthread([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(share_of(read_process_limits(), {}).cores, 1);
  }).join();
}

}  // namespace
}  // namespace merganser
