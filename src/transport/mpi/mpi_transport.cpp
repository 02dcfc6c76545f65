// The MPI transport, and the module's entry point. One progress thread makes every MPI call that moves data.
//
// MPI's blocking calls spin, and MPI offers nothing to sleep on. So the thread polls, and sleeps between polls. The
// longer there has been no traffic, the longer the thread sleeps. A local send wakes the thread at once.
#include <sys/prctl.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <format>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "transport/mailbox.h"
#include "transport/mpi/network.h"
#include "transport/mpi/session.h"
#include "transport/mpi_module.h"

namespace merganser::transport::mpi {
namespace {

using namespace std::chrono_literals;

// A worker that has lost a peer waits this long before it ends the job, so that the coordinator can report why first.
constexpr auto kCoordinatorsTurn = 3s;

Clock::duration peer_timeout() {
  const char* value = std::getenv("MERGANSER_PEER_TIMEOUT_MS");
  if (value == nullptr) {
    return 8s;
  }
  const std::string_view text = value;
  int milliseconds = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), milliseconds);
  if (error != std::errc{} || end != text.end() || milliseconds < 100) {
    throw std::runtime_error(std::format("MERGANSER_PEER_TIMEOUT_MS must be a number from 100 up, not '{}'", text));
  }
  return std::chrono::milliseconds(milliseconds);
}

// Returns how long to sleep before the next poll. The pause is an eighth of the silence so far, so an answer is late by
// at most an eighth of the wait for it. The longest pause is 1 ms for the first second, and grows to 10 ms when idle.
// During a transfer the pause stays short, because MPI moves bytes only while it is polled.
Clock::duration pause_after(Clock::duration silence, bool transferring) {
  const Clock::duration longest = transferring ? 250us : std::clamp<Clock::duration>(silence / 1000, 1ms, 10ms);
  return std::clamp<Clock::duration>(silence / 8, 20us, longest);
}

class MpiTransport final : public Transport {
 public:
  MpiTransport(const Session& session, Clock::duration timeout)
      : session_(session), network_(session, timeout, mailbox_), progress_thread_([this] { run(); }) {}
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  MpiTransport(MpiTransport&&) = delete;
  MpiTransport& operator=(MpiTransport&&) = delete;
  ~MpiTransport() override { stop(); }

  [[nodiscard]] int segment() const override { return session_.rank; }
  [[nodiscard]] int segment_count() const override { return session_.rank_count; }
  [[nodiscard]] int segments_on_machine() const override { return session_.ranks_on_machine; }
  [[nodiscard]] std::optional<MachineShare> resources() const override { return session_.resources; }

  void start(TransportHandlers handlers) override { mailbox_.open(std::move(handlers)); }

  void send(int to, Lane lane, Bytes message) override {
    if (to < 0 || to >= segment_count()) {
      throw std::out_of_range(std::format("There is no segment {}", to));
    }
    std::unique_lock lock(mutex_);
    if (stopping_) {
      return;
    }
    if (to == segment()) {
      lock.unlock();
      mailbox_.deliver(to, lane, std::move(message));
      return;
    }
    outbox_.push_back({.to = to, .lane = lane, .bytes = std::move(message)});
    lock.unlock();
    wake_.notify_one();
  }

  void stop() override {
    std::call_once(stopped_, [this] {
      {
        const std::scoped_lock lock(mutex_);
        stopping_ = true;
      }
      wake_.notify_one();
      progress_thread_.join();
      mailbox_.close();
      if (failure_) {
        end_job();
      }
      end_session();
    });
  }

 private:
  struct Outgoing {
    int to;
    Lane lane;
    Bytes bytes;
  };

  void run() {
    prctl(PR_SET_NAME, "merganser-mpi");
    prctl(PR_SET_TIMERSLACK, 1000UL);  // the default of 50 µs would triple the shortest pause
    try {
      move_messages();
    } catch (const PeerLost& lost) {
      fail(lost.peer(), lost.what());
    } catch (const std::exception& error) {
      fail(segment(), error.what());
    }
  }

  void move_messages() {
    Clock::time_point last_traffic = Clock::now();
    Clock::duration pause{};
    while (!network_.is_closed() || !leaving_) {
      const bool news = take_orders(pause);
      if (network_.poll() || news) {
        last_traffic = Clock::now();
        pause = {};
      } else {
        pause = pause_after(Clock::now() - last_traffic, network_.is_transferring());
      }
    }
  }

  // Waits up to `pause` for a send or a stop, and returns whether there was one.
  bool take_orders(Clock::duration pause) {
    std::unique_lock lock(mutex_);
    const auto has_orders = [this] { return !outbox_.empty() || stopping_ != leaving_; };
    if (pause > Clock::duration::zero()) {
      wake_.wait_for(lock, pause, has_orders);
    }
    if (!has_orders()) {
      return false;
    }
    std::vector<Outgoing> outgoing = std::exchange(outbox_, {});
    leaving_ = stopping_;
    lock.unlock();
    for (Outgoing& message : outgoing) {
      network_.send(message.to, message.lane, std::move(message.bytes));
    }
    if (leaving_) {
      network_.leave();
    }
    return true;
  }

  // After a failure the coordinator lives on until stop(), so that it can tell its user. A worker has no user to tell,
  // so it ends the job itself.
  void fail(int peer, const std::string& cause) {
    failure_ = peer == segment() ? std::format("segment {} failed: {}", peer, cause)
                                 : std::format("segment {} lost segment {}: {}", segment(), peer, cause);
    mailbox_.report_failure(peer, cause);
    if (segment() == 0) {
      return;
    }
    std::this_thread::sleep_for(kCoordinatorsTurn);
    end_job();
  }

  // Aborts the job, because MPI_Finalize would wait for the lost peer for ever.
  void end_job() const {
    static_cast<void>(std::fputs(std::format("merganser: {}\n", failure_.value_or("")).c_str(), stderr));
    static_cast<void>(std::fflush(nullptr));
    abort_session(EXIT_FAILURE);
  }

  Session session_;
  Mailbox mailbox_;
  std::once_flag stopped_;

  std::mutex mutex_;  // guards `outbox_` and `stopping_`
  std::vector<Outgoing> outbox_;
  bool stopping_ = false;
  std::condition_variable wake_;

  // Only the progress thread uses these three members, until that thread is joined.
  Network network_;
  bool leaving_ = false;
  std::optional<std::string> failure_;

  std::thread progress_thread_;
};

std::unique_ptr<Transport> connect(const JobExpectation& expected) {
  const Clock::duration timeout = peer_timeout();
  return std::make_unique<MpiTransport>(begin_session(expected), timeout);
}

}  // namespace
}  // namespace merganser::transport::mpi

// NOLINTNEXTLINE(readability-identifier-naming): named by kMpiModuleSymbol
extern "C" [[gnu::visibility("default")]] const merganser::transport::MpiModule merganser_mpi_module_2{
    .connect = merganser::transport::mpi::connect, .abort = merganser::transport::mpi::abort_session};
