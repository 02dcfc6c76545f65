// How much of a machine a segment may use when no setting says so.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <filesystem>
#include <span>

namespace merganser {

struct MachineShare {
  std::uint64_t memory_bytes = 0;
  int cores = 0;
};

// What confines one process. It is plain bytes, so that processes of one build can exchange it.
struct ProcessLimits {
  // The folder of a cgroup has the same device and inode in every container. The machine itself has zeros.
  struct Limit {
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::uint64_t amount = 0;  // 0 in a slot that is not used
  };
  using Limits = std::array<Limit, 32>;

  std::array<char, 72> machine{};
  Limits memory_bytes{};
  Limits cores{};
  std::bitset<8192> affinity;
};

// The limits of this process: its machine, its Slurm job, its CPU affinity, and its cgroup with every parent that it
// can see. `root` is the folder that holds proc and sys.
[[nodiscard]] ProcessLimits read_process_limits(const std::filesystem::path& root = "/");

// Divides each of `own` among the segments that are under that same limit, and takes the tightest.
// `segments` has an entry for every segment, this one included.
[[nodiscard]] MachineShare share_of(const ProcessLimits& own, std::span<const ProcessLimits> segments);

}  // namespace merganser
