// Measures the MPI transport in the exchange's own pattern: every rank pulls blocks from every other, two at a time.
//   mpiexec -n 4 merganser-links
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <exception>
#include <format>
#include <iostream>
#include <semaphore>
#include <thread>
#include <vector>

#include "transport/launcher.h"

namespace merganser {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kBlockBytes = std::size_t{1} << 20;
constexpr int kBlocksPerPeer = 128;
constexpr int kOutstanding = 2;

enum class Ask : std::uint8_t { kPing, kPong, kBegin, kBlock, kPulled, kEnd };

class Rank {
 public:
  explicit Rank(Transport& end) : end_(&end), peers_(end.segment_count() - 1), asked_(end.segment_count()) {
    end.start({.on_message = [this](int from, Lane lane, const Bytes& message) { receive(from, lane, message); },
               .on_failure = [](int, const std::string&) { abort_job(1); }});
  }

  void coordinate() {
    for (const auto quiet : {0us, 10'000us, 100'000us}) {
      std::cout << std::format("round trip to all peers after {} of silence: {:.0f} µs\n", quiet, round_trip(quiet));
    }
    const auto began = Clock::now();
    for (int rank = 0; rank <= peers_; ++rank) {
      ask(rank, Ask::kBegin);
    }
    for (int rank = 0; rank <= peers_; ++rank) {
      answers_.acquire();
    }
    const double seconds = std::chrono::duration<double>(Clock::now() - began).count();
    std::cout << std::format("each rank received {:.0f} Mbit/s\n",
                             8e-6 * kBlockBytes * kBlocksPerPeer * peers_ / seconds);
    const std::clock_t cpu = std::clock();
    std::this_thread::sleep_for(2s);
    std::cout << std::format("CPU in the next 2 s, idle: {} ms\n", (std::clock() - cpu) * 1000 / CLOCKS_PER_SEC);
    for (int rank = 1; rank <= peers_; ++rank) {
      ask(rank, Ask::kEnd);
    }
  }

  void serve() { answers_.acquire(); }

 private:
  void ask(int to, Ask what) { end_->send(to, Lane::kControl, wire::encode(what)); }

  double round_trip(std::chrono::microseconds quiet) {
    const int rounds = quiet == 0us ? 1000 : 20;
    Clock::duration total{};
    for (int round = -1; round < rounds; ++round) {
      std::this_thread::sleep_for(quiet);
      const auto began = Clock::now();
      for (int rank = 1; rank <= peers_; ++rank) {
        ask(rank, Ask::kPing);
      }
      for (int rank = 1; rank <= peers_; ++rank) {
        answers_.acquire();
      }
      if (round >= 0) {
        total += Clock::now() - began;  // the first one connects
      }
    }
    return std::chrono::duration<double, std::micro>(total).count() / rounds;
  }

  void pull(int from) {
    if (asked_[from]++ < kBlocksPerPeer) {
      ask(from, Ask::kBlock);
    }
  }

  void begin_pulling() {
    for (int i = 0; i < kOutstanding; ++i) {
      for (int rank = 0; rank <= peers_; ++rank) {
        if (rank != end_->segment()) {
          pull(rank);
        }
      }
    }
  }

  void receive(int from, Lane lane, const Bytes& message) {
    if (lane == Lane::kBulk) {
      pull(from);
      if (++received_ == kBlocksPerPeer * peers_) {
        ask(0, Ask::kPulled);
      }
      return;
    }
    const auto what = wire::decode<Ask>(message);
    if (what == Ask::kPing) {
      ask(from, Ask::kPong);
    } else if (what == Ask::kBlock) {
      end_->send(from, Lane::kBulk, block_);
    } else if (what == Ask::kBegin) {
      begin_pulling();
    } else {
      answers_.release();
    }
  }

  Transport* end_;
  int peers_;
  Bytes block_ = Bytes(kBlockBytes, 1);
  std::vector<std::atomic<int>> asked_;
  std::atomic<int> received_ = 0;
  std::counting_semaphore<> answers_{0};
};

}  // namespace
}  // namespace merganser

int main() try {
  const auto end = merganser::connect_to_launcher();
  if (!end) {
    std::cerr << "Run this under mpiexec, with two ranks or more.\n";
    return 2;
  }
  merganser::Rank rank(*end);
  if (end->segment() == 0) {
    rank.coordinate();
  } else {
    rank.serve();
  }
  end->stop();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  merganser::abort_job(1);
}
