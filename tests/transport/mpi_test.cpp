// What only the MPI transport does, and faults, injected in real ranks.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <iterator>
#include <string>
#include <thread>
#include <utility>

#include "transport/cluster.h"
#include "transport/launcher.h"
#include "transport/mpi_module.h"

namespace merganser::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kShortTimeout = "MERGANSER_PEER_TIMEOUT_MS=2000";

// In a rank, runs `body` and returns true.
bool act_as_rank(const std::function<void(Transport&, Inbox&)>& body) {
  if (!is_rank()) {
    return false;
  }
  Inbox inbox;
  const auto end = connect_to_launcher();
  end->start(inbox.handlers());
  body(*end, inbox);
  return true;
}

void report_failure(Transport& end, Inbox& inbox) {
  const auto [peer, cause] = inbox.next_failure();
  // In one write, as several ranks report at once.
  std::cout << std::to_string(end.segment()) + " was told of " + std::to_string(peer) + ": " + cause + '\n'
            << std::flush;
}

void expect_success(const JobOutcome& job) { EXPECT_EQ(job.exit_code, 0) << job.output; }

void expect_failure(const JobOutcome& job, const std::string& message) {
  EXPECT_NE(job.exit_code, 0) << job.output;
  EXPECT_NE(job.exit_code, kHungExitCode) << job.output;
  EXPECT_THAT(job.output, HasSubstr(message));
  EXPECT_THAT(job.output, Not(HasSubstr("Nothing arrived")));
}

std::string contents(const fs::path& file) {
  std::ifstream in(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

TEST(Launcher, LoadsNothingWhenThereIsNone) {
  EXPECT_EQ(connect_to_launcher(), nullptr);
  EXPECT_EQ(launcher_rank(), std::nullopt);
  EXPECT_THAT(contents("/proc/self/maps"), Not(HasSubstr(transport::kMpiModuleFile)));
}

TEST(Launcher, RefusesRanksThatMpiDidNotJoin) {
  if (act_as_rank([](Transport&, Inbox&) {})) {
    return;
  }
  expect_failure(run_job({{"OMPI_COMM_WORLD_SIZE=4"}, this_test()}), "started 4 ranks, but MPI joined only 1");
}

TEST(Launcher, RefusesAMalformedTimeout) {
  if (act_as_rank([](Transport&, Inbox&) {})) {
    return;
  }
  expect_failure(rerun_as_ranks(2, {"MERGANSER_PEER_TIMEOUT_MS=soon"}), "must be a number from 100 up, not 'soon'");
}

// Copies of this program in a folder of their own.
class InstalledCopy : public ::testing::Test {
 protected:
  void TearDown() override { fs::remove_all(root_); }

  std::vector<std::string> install(const std::string& program) {
    std::vector<std::string> command = this_test();
    fs::create_directories(root_ / "bin");
    command.front() = root_ / "bin" / "copy";
    std::ofstream(command.front(), std::ios::binary) << program;
    fs::permissions(command.front(), fs::perms::owner_all);
    return command;
  }
  void install_module() {
    fs::create_directories(root_ / "lib");
    fs::copy_file(MERGANSER_MPI_MODULE, root_ / "lib" / transport::kMpiModuleFile);
  }
  static JobOutcome run_as_last_rank(const std::vector<std::string>& command) {
    return run_job({{MERGANSER_MPIEXEC, "-n", "2"}, this_test(), {":", "-n", "1"}, command});
  }

 private:
  fs::path root_ = fs::temp_directory_path() / ("merganser-copy-" + std::to_string(getpid()));
};

TEST_F(InstalledCopy, FindsItsOwnModuleAndJoins) {
  if (act_as_rank([](Transport& end, Inbox&) { EXPECT_EQ(end.segment_count(), 3); })) {
    return;
  }
  const auto copy = install(contents("/proc/self/exe"));
  expect_failure(run_job({{MERGANSER_MPIEXEC, "-n", "2"}, copy}), "libmerganser_mpi.so is neither in");
  install_module();
  expect_success(run_as_last_rank(copy));
}

TEST_F(InstalledCopy, OfAnotherBuildIsRefusedByName) {
  if (act_as_rank([](Transport&, Inbox&) {})) {
    return;
  }
  std::string program = contents("/proc/self/exe");
  const std::string build_id_note("\3\0\0\0GNU\0", 8);
  program.at(program.find(build_id_note) + build_id_note.size()) ^= 1;
  install_module();
  expect_failure(run_as_last_rank(install(program)), "differs from that of segment 2 on ");
}

TEST(Mpi, ControlOvertakesBulk) {
  const auto rank = [](Transport& end, Inbox& inbox) {
    if (end.segment() == 0) {
      end.send(1, Lane::kBulk, Bytes(std::size_t{64} << 20));
      end.send(1, Lane::kControl, {});
    } else {
      EXPECT_EQ(inbox.next().lane, Lane::kControl);
      EXPECT_EQ(inbox.next().lane, Lane::kBulk);
    }
  };
  if (!act_as_rank(rank)) {
    expect_success(rerun_as_ranks(2));
  }
}

TEST(Mpi, CarriesAMessageOverTwoGibibytes) {
#ifndef __OPTIMIZE__
  GTEST_SKIP() << "Unoptimised, it takes minutes to make a vector this long";
#endif
  const auto rank = [](Transport& end, Inbox& inbox) {
    constexpr std::size_t kSize = (std::size_t{2} << 30) + 12'345;
    constexpr std::size_t kStride = 1'000'003;  // so that the sender touches few pages
    if (end.segment() == 0) {
      Bytes message(kSize);
      for (std::size_t at = (kSize - 1) % kStride; at < kSize; at += kStride) {
        message[at] = (at % 255) + 1;
      }
      end.send(1, Lane::kBulk, std::move(message));
      inbox.next();
    } else {
      const Bytes message = inbox.next().bytes;
      end.send(0, Lane::kControl, {});
      ASSERT_EQ(message.size(), kSize);
      for (std::size_t at = (kSize - 1) % kStride; at < kSize; at += kStride) {
        ASSERT_EQ(message[at], (at % 255) + 1);
      }
    }
  };
  if (!act_as_rank(rank)) {
    expect_success(rerun_as_ranks(2));
  }
}

TEST(Mpi, WorkersSurviveAnInterrupt) {
  const auto rank = [](Transport& end, Inbox& inbox) {
    if (end.segment() == 0) {
      EXPECT_EQ(inbox.next().from, 1);
    } else {
      kill(getpid(), SIGINT);
      end.send(0, Lane::kControl, {});
    }
  };
  if (!act_as_rank(rank)) {
    expect_success(rerun_as_ranks(2));
  }
}

TEST(Faults, ABusyRankIsNotDead) {
  const auto rank = [](Transport& end, Inbox& inbox) {
    if (end.segment() == 1) {
      std::this_thread::sleep_for(3s);
      end.send(0, Lane::kControl, {});
    } else {
      inbox.next();
    }
    EXPECT_EQ(inbox.failure_count(), 0);
  };
  if (!act_as_rank(rank)) {
    expect_success(rerun_as_ranks(2, {kShortTimeout}));
  }
}

TEST(Faults, ARankThatLeavesAloneIsReported) {
  const auto rank = [](Transport& end, Inbox& inbox) {
    if (end.segment() == 1) {
      report_failure(end, inbox);
    }
  };
  if (act_as_rank(rank)) {
    return;
  }
  const JobOutcome job = rerun_as_ranks(2, {kShortTimeout});
  expect_success(job);
  EXPECT_THAT(job.output, HasSubstr("1 was told of 0: it has left the job"));
}

TEST(Faults, AbortEndsEveryRankWithItsCode) {
  const auto rank = [](Transport& end, Inbox& inbox) {
    if (end.segment() == 1) {
      abort_job(7);
    }
    inbox.next();
  };
  if (!act_as_rank(rank)) {
    EXPECT_EQ(rerun_as_ranks(3).exit_code, 7);
  }
}

// One rank sends itself `signal`, and the others wait to hear of it.
bool act_with_victim(int victim, int signal) {
  return act_as_rank([&](Transport& end, Inbox& inbox) {
    if (end.segment() == victim) {
      kill(getpid(), signal);
    }
    report_failure(end, inbox);
  });
}

TEST(Faults, AKilledRankEndsTheJob) {
  if (!act_with_victim(2, SIGKILL)) {
    expect_failure(rerun_as_ranks(3), "Killed");
  }
}

TEST(Faults, AFrozenWorkerIsReported) {
  if (act_with_victim(2, SIGSTOP)) {
    return;
  }
  expect_failure(rerun_as_ranks(3, {kShortTimeout}), "0 was told of 2: nothing was heard from it for 2 s");
}

TEST(Faults, AWorkerThatLosesTheCoordinatorEndsWithoutBeingStopped) {
  const auto rank = [](Transport& end, Inbox& inbox) {
    if (end.segment() == 0) {
      kill(getpid(), SIGSTOP);
    }
    inbox.next();
  };
  if (!act_as_rank(rank)) {
    expect_failure(rerun_as_ranks(2, {kShortTimeout}), "segment 1 lost segment 0");
  }
}

TEST(Faults, ACutLinkIsReported) {
  if (geteuid() != 0) {
    GTEST_SKIP() << "Network namespaces need root";
  }
  const auto rank = [](Transport& end, Inbox& inbox) {
    if (end.segment() == 0) {
      const std::string hosts = std::getenv("ON_HOSTS");
      for (int heard = 1; heard < end.segment_count(); ++heard) {
        inbox.next();
      }
      expect_success(run_job({{"ip", "-n", hosts + "-hub", "link", "set", "port2", "down"}}));
      end.send(2, Lane::kBulk, Bytes(std::size_t{8} << 20));
    } else {
      end.send(0, Lane::kControl, {});
    }
    report_failure(end, inbox);
  };
  if (act_as_rank(rank)) {
    return;
  }
  if (run_job({{"unshare", "--net", "--mount", "ip", "link"}}).exit_code != 0) {
    GTEST_SKIP() << "This machine cannot make network namespaces, or lacks iproute2";
  }
  const JobOutcome job = run_job({{kShortTimeout, MERGANSER_SOURCE_DIR "/tools/on-hosts", "3", "1gbit"}, this_test()});
  expect_failure(job, "0 was told of 2: nothing was heard");
}

}  // namespace
}  // namespace merganser::testing
