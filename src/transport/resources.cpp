#include "merganser/resources.h"

#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include "transport/transport.h"

namespace merganser {
namespace {

namespace fs = std::filesystem;
using Limit = ProcessLimits::Limit;

constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

// The kernel writes "max" or -1 where there is no limit, and Slurm writes 0.
std::uint64_t next_amount(std::istream& text) {
  std::int64_t amount = 0;
  return text >> amount && amount > 0 ? static_cast<std::uint64_t>(amount) : kUnlimited;
}

std::uint64_t amount_in_file(const fs::path& path) {
  std::ifstream file(path);
  return next_amount(file);
}

std::uint64_t amount_in_variable(const char* name) {
  const char* value = std::getenv(name);
  std::istringstream text(value == nullptr ? "" : value);
  const std::uint64_t amount = next_amount(text);
  return text.eof() ? amount : kUnlimited;
}

std::uint64_t cgroup_memory(const fs::path& group) {
  return std::min({amount_in_file(group / "memory.max"), amount_in_file(group / "memory.high"),
                   amount_in_file(group / "memory.limit_in_bytes")});
}

// Version 1 of cgroups reports the tightest limit among a group's parents, including those that a container hides.
std::uint64_t inherited_memory(const fs::path& group) {
  std::ifstream statistics(group / "memory.stat");
  for (std::string word; statistics >> word;) {
    if (word == "hierarchical_memory_limit") {
      return next_amount(statistics);
    }
  }
  return kUnlimited;
}

std::uint64_t cgroup_cores(const fs::path& group) {
  std::ifstream both(group / "cpu.max");
  const std::uint64_t quota = both.is_open() ? next_amount(both) : amount_in_file(group / "cpu.cfs_quota_us");
  const std::uint64_t period = both.is_open() ? next_amount(both) : amount_in_file(group / "cpu.cfs_period_us");
  return quota == kUnlimited || period == kUnlimited ? kUnlimited : (quota + period - 1) / period;
}

void add_limit(ProcessLimits::Limits& limits, const fs::path& group, std::uint64_t amount) {
  struct stat status{};
  const auto unused = std::ranges::find(limits, 0U, &Limit::amount);
  if (amount != kUnlimited && unused != limits.end() && ::stat(group.c_str(), &status) == 0) {
    *unused = {.device = status.st_dev, .inode = status.st_ino, .amount = amount};
  }
}

// A container may mount only its own cgroup. That group is then found at `mount` itself, and not at `path` below it.
void add_group_and_parents(const fs::path& mount, const fs::path& path, ProcessLimits& limits) {
  fs::path group = mount;
  add_limit(limits.memory_bytes, group, std::min(cgroup_memory(group), inherited_memory(group)));
  add_limit(limits.cores, group, cgroup_cores(group));
  for (const fs::path& name : path.relative_path()) {
    group /= name;
    add_limit(limits.memory_bytes, group, cgroup_memory(group));
    add_limit(limits.cores, group, cgroup_cores(group));
  }
}

void add_cgroups(const fs::path& root, ProcessLimits& limits) {
  std::ifstream memberships(root / "proc/self/cgroup");
  std::string number;
  std::string controllers;  // empty in version 2 of cgroups
  std::string path;
  while (std::getline(memberships, number, ':') && std::getline(memberships, controllers, ':') &&
         std::getline(memberships, path)) {
    const std::string listed = ',' + controllers + ',';
    if (controllers.empty()) {
      add_group_and_parents(root / "sys/fs/cgroup", path, limits);
    }
    for (const std::string controller : {"memory", "cpu"}) {
      if (listed.find(',' + controller + ',') != std::string::npos) {
        add_group_and_parents(root / "sys/fs/cgroup" / controller, path, limits);
      }
    }
  }
}

void add_machine_and_job(ProcessLimits& limits) {
  constexpr std::uint64_t kMegabyte = std::uint64_t{1} << 20;
  const auto cores =
      std::min(amount_in_variable("SLURM_CPUS_ON_NODE"), static_cast<std::uint64_t>(sysconf(_SC_NPROCESSORS_ONLN)));
  auto megabytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) / kMegabyte;
  if (const std::uint64_t per_node = amount_in_variable("SLURM_MEM_PER_NODE"); per_node != kUnlimited) {
    megabytes = std::min(megabytes, per_node);
  } else if (const std::uint64_t per_core = amount_in_variable("SLURM_MEM_PER_CPU"); per_core < megabytes) {
    megabytes = std::min(megabytes, per_core * cores);
  }
  limits.memory_bytes[0].amount = megabytes * kMegabyte;
  limits.cores[0].amount = cores;
}

void add_affinity(ProcessLimits& limits) {
  std::vector<cpu_set_t> sets(limits.affinity.size() / CPU_SETSIZE);
  const std::size_t bytes = sets.size() * sizeof(cpu_set_t);
  const bool is_known = sched_getaffinity(0, bytes, sets.data()) == 0;
  for (std::size_t cpu = 0; cpu < limits.affinity.size(); ++cpu) {
    limits.affinity[cpu] = !is_known || CPU_ISSET_S(cpu, bytes, sets.data());
  }
}

std::uint64_t tightest_share(ProcessLimits::Limits ProcessLimits::* kind, const ProcessLimits& own,
                             const std::vector<const ProcessLimits*>& neighbours) {
  std::uint64_t share = kUnlimited;
  for (const Limit& limit : own.*kind) {
    if (limit.amount == 0) {
      break;
    }
    const auto is_same = [&](const Limit& other) {
      return other.amount != 0 && other.device == limit.device && other.inode == limit.inode;
    };
    const auto sharers = std::ranges::count_if(
        neighbours, [&](const ProcessLimits* other) { return std::ranges::any_of(other->*kind, is_same); });
    share = std::min(share, limit.amount / std::max<std::uint64_t>(sharers, 1));
  }
  return share;
}

// Each core that `own` may run on is divided among the segments that may run on it.
std::uint64_t share_of_affinity(const ProcessLimits& own, const std::vector<const ProcessLimits*>& neighbours) {
  constexpr double kRoundingError = 1e-6;
  double cores = kRoundingError;
  for (std::size_t cpu = 0; cpu < own.affinity.size(); ++cpu) {
    if (!own.affinity[cpu]) {
      continue;
    }
    const auto sharers = std::ranges::count_if(neighbours, [&](const auto* other) { return other->affinity[cpu]; });
    cores += 1 / std::max(static_cast<double>(sharers), 1.0);
  }
  return static_cast<std::uint64_t>(cores);
}

MachineShare share_among(const ProcessLimits& own, const std::vector<const ProcessLimits*>& neighbours) {
  const std::uint64_t cores =
      std::min(tightest_share(&ProcessLimits::cores, own, neighbours), share_of_affinity(own, neighbours));
  return {.memory_bytes = tightest_share(&ProcessLimits::memory_bytes, own, neighbours),
          .cores = std::max(static_cast<int>(cores), 1)};
}

}  // namespace

ProcessLimits read_process_limits(const fs::path& root) {
  ProcessLimits limits;
  // Containers on one machine differ in their host names, but not in the kernel's boot id.
  std::ifstream(root / "proc/sys/kernel/random/boot_id").read(limits.machine.data(), limits.machine.size() - 1);
  if (limits.machine.front() == 0) {
    gethostname(limits.machine.data(), limits.machine.size() - 1);
  }
  add_machine_and_job(limits);
  add_cgroups(root, limits);
  add_affinity(limits);
  return limits;
}

MachineShare share_of(const ProcessLimits& own, std::span<const ProcessLimits> segments) {
  std::vector<const ProcessLimits*> neighbours;
  for (const ProcessLimits& other : segments) {
    if (other.machine == own.machine) {
      neighbours.push_back(&other);
    }
  }
  return share_among(own, neighbours);
}

MachineShare resources_of(const Transport& transport) {
  if (const std::optional<MachineShare> known = transport.resources()) {
    return *known;
  }
  const ProcessLimits own = read_process_limits();
  return share_among(own, std::vector(static_cast<std::size_t>(transport.segments_on_machine()), &own));
}

}  // namespace merganser
