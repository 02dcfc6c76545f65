#include "transport/mpi/session.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <format>
#include <fstream>
#include <future>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace merganser::transport::mpi {
namespace {

using namespace std::chrono_literals;

// The first thing that ranks exchange. Its layout is fixed, so that any two builds can refuse each other.
struct Greeting {
  std::uint64_t build = 0;
  std::array<char, 72> host{};
  std::array<char, 40> boot_id{};
};

// Ends the process unless the timer is destroyed in time. MPI's last calls wait for peers and have no timeout.
class ExitTimer {
 public:
  ExitTimer(std::chrono::seconds limit, int exit_code)
      : thread_([limit, exit_code, cancelled = cancel_.get_future()] {
          if (cancelled.wait_for(limit) == std::future_status::timeout) {
            std::_Exit(exit_code);
          }
        }) {}
  ExitTimer(const ExitTimer&) = delete;
  ExitTimer& operator=(const ExitTimer&) = delete;
  ExitTimer(ExitTimer&&) = delete;
  ExitTimer& operator=(ExitTimer&&) = delete;
  ~ExitTimer() { cancel_.set_value(); }

 private:
  std::promise<void> cancel_;
  std::jthread thread_;
};

bool has_begun() {
  int begun = 0;
  MPI_Initialized(&begun);
  return begun != 0;
}

bool has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

Greeting own_greeting(std::uint64_t build) {
  Greeting greeting{.build = build};
  gethostname(greeting.host.data(), greeting.host.size() - 1);
  std::ifstream("/proc/sys/kernel/random/boot_id").read(greeting.boot_id.data(), greeting.boot_id.size() - 1);
  return greeting;
}

// Compares boot ids, or host names if there is no boot id. MPI's own notion of a node is no guide, because
// MPIR_CVAR_NOLOCAL and containers hide ranks that share our cores.
bool same_machine(const Greeting& one, const Greeting& other) {
  return one.boot_id.front() == 0 ? one.host == other.host : one.boot_id == other.boot_id;
}

void refuse_mixed_builds(const Session& session, const std::vector<Greeting>& greetings) {
  std::string strangers;
  for (std::size_t rank = 1; rank < greetings.size(); ++rank) {
    if (greetings[rank].build == greetings.front().build) {
      continue;
    }
    strangers += std::format("{}segment {} on {}", strangers.empty() ? "" : ", ", rank, greetings[rank].host.data());
  }
  if (strangers.empty()) {
    return;
  }
  end_session();
  // _Exit would not do here. MPICH signs off in an exit handler, and without that the launcher kills rank 0 before rank
  // 0 has reported the error.
  if (session.rank != 0) {
    std::exit(EXIT_FAILURE);
  }
  throw std::runtime_error(std::format(
      "The build of Merganser that segment 0 runs on {} differs from that of {}. Install the same build on every host.",
      greetings.front().host.data(), strangers));
}

void refuse_partial_job(const Session& session, int launched) {
  if (launched == 0 || launched == session.rank_count) {
    return;
  }
  end_session();
  throw std::runtime_error(
      std::format("The launcher started {} ranks, but MPI joined only {} of them. Use MPICH's mpiexec, or "
                  "srun --mpi=pmi2.",
                  launched, session.rank_count));
}

}  // namespace

void check(int code) {
  if (code == MPI_SUCCESS) {
    return;
  }
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw MpiError(std::format("MPI failed: {}", text.data()));
}

Session begin_session(const JobExpectation& expected) {
  if (has_begun()) {
    throw std::runtime_error("MPI was already started in this process, which can join only one job");
  }
  // All traffic stays on one thread. Only MPI_Abort may be called from other threads.
  int thread_support = 0;
  check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &thread_support));
  if (thread_support < MPI_THREAD_SERIALIZED) {
    throw std::runtime_error("This MPI library does not support threads");
  }

  Session session{.world = MPI_COMM_WORLD};
  check(MPI_Comm_set_errhandler(session.world, MPI_ERRORS_RETURN));
  check(MPI_Comm_rank(session.world, &session.rank));
  check(MPI_Comm_size(session.world, &session.rank_count));
  refuse_partial_job(session, expected.rank_count);

  const Greeting own = own_greeting(expected.build);
  std::vector<Greeting> greetings(static_cast<std::size_t>(session.rank_count));
  check(MPI_Allgather(&own, sizeof own, MPI_BYTE, greetings.data(), sizeof own, MPI_BYTE, session.world));
  for (Greeting& greeting : greetings) {
    greeting.host.back() = '\0';
  }
  refuse_mixed_builds(session, greetings);
  session.ranks_on_machine = static_cast<int>(
      std::ranges::count_if(greetings, [&](const Greeting& other) { return same_machine(own, other); }));

  const ProcessLimits limits = read_process_limits();
  std::vector<ProcessLimits> of_ranks(greetings.size());
  check(MPI_Allgather(&limits, sizeof limits, MPI_BYTE, of_ranks.data(), sizeof limits, MPI_BYTE, session.world));
  session.resources = share_of(limits, of_ranks);
  return session;
}

void end_session() {
  static_cast<void>(std::fflush(nullptr));
  const ExitTimer timer(15s, EXIT_FAILURE);
  MPI_Finalize();
}

void abort_session(int exit_code) {
  if (!has_begun() || has_ended()) {
    return;
  }
  const ExitTimer timer(2s, exit_code);
  std::this_thread::sleep_for(100ms);  // an abort drops the output that the launcher has not yet forwarded
  MPI_Abort(MPI_COMM_WORLD, exit_code);
  std::_Exit(exit_code);
}

}  // namespace merganser::transport::mpi
