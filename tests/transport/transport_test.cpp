// The contract of transport.h, on every transport.
#include "transport/transport.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <ostream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "transport/cluster.h"
#include "transport/launcher.h"
#include "transport/mpi/frame.h"

namespace merganser::testing {
namespace {

using namespace std::chrono_literals;
using transport::mpi::kPieceBytes;

struct Cluster {
  std::string name;
  int segments = 0;
  bool mpi = false;
  std::vector<std::string> environment{};

  friend std::ostream& operator<<(std::ostream& out, const Cluster& cluster) { return out << cluster.name; }
};

class EveryTransport : public ::testing::TestWithParam<Cluster> {
 protected:
  static void on_every_segment(const std::function<void(Transport&, Inbox&)>& body) {
    const auto run = [&](Transport& end) {
      Inbox inbox;
      EXPECT_NO_THROW(body(end, inbox));
      end.stop();
      EXPECT_EQ(inbox.failure_count(), 0);
    };
    const Cluster& cluster = GetParam();
    if (!cluster.mpi) {
      const auto ends = make_in_process_transports(cluster.segments);
      std::vector<std::jthread> threads;
      threads.reserve(ends.size());
      for (const auto& end : ends) {
        threads.emplace_back([&] { run(*end); });
      }
    } else if (is_rank()) {
      const auto end = connect_to_launcher();
      ASSERT_NE(end, nullptr);
      run(*end);
    } else {
      const JobOutcome job = rerun_as_ranks(cluster.segments, cluster.environment);
      EXPECT_EQ(job.exit_code, 0) << job.output;
    }
  }
};

// Bytes with a prime period, so that a misplaced piece shows.
ByteSpan pattern(std::size_t size, int seed) {
  static const Bytes source = [] {
    Bytes bytes(3 * kPieceBytes);
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      bytes[i] = static_cast<std::uint8_t>(i % 251);
    }
    return bytes;
  }();
  return ByteSpan(source).subspan(static_cast<std::size_t>(seed), size);
}

Bytes copy_of(ByteSpan source) {
  Bytes bytes(source.size());
  std::ranges::copy(source, bytes.begin());
  return bytes;
}

TEST_P(EveryTransport, DeliversEverySizeWholeAndInOrder) {
  on_every_segment([](Transport& end, Inbox& inbox) {
    EXPECT_EQ(end.segment_count(), GetParam().segments);
    EXPECT_EQ(end.segments_on_machine(), GetParam().segments);
    std::vector<std::size_t> sizes{0, kPieceBytes + 1, 1, 70'000, 0, 8};
    if (end.segment_count() <= 3) {
      sizes.insert(sizes.begin() + 3, {kPieceBytes, 2 * kPieceBytes});
    }
    end.start(inbox.handlers());
    for (const std::size_t size : sizes) {
      for (int to = 0; to < end.segment_count(); ++to) {
        for (const Lane lane : {Lane::kBulk, Lane::kControl}) {
          end.send(to, lane, copy_of(pattern(size, end.segment())));
        }
      }
    }
    std::map<std::pair<int, Lane>, std::size_t> seen;
    for (std::size_t left = sizes.size() * 2 * static_cast<std::size_t>(end.segment_count()); left > 0; --left) {
      const auto [from, lane, bytes] = inbox.next();
      const std::size_t size = sizes.at(seen[{from, lane}]++);
      const ByteSpan expected = pattern(size, from);
      EXPECT_TRUE(std::equal(bytes.data(), bytes.data() + bytes.size(), expected.data(), expected.data() + size))
          << "the message of " << size << " bytes from segment " << from;
    }
  });
}

TEST_P(EveryTransport, KeepsEachThreadsOrderAcrossALateStart) {
  constexpr int kThreads = 3;
  constexpr int kMessages = 300;
  on_every_segment([](Transport& end, Inbox& inbox) {
    std::vector<std::jthread> senders;
    senders.reserve(kThreads);
    for (int thread = 0; thread < kThreads; ++thread) {
      senders.emplace_back([&end, thread] {
        for (int i = 0; i < kMessages; ++i) {
          end.send(0, Lane::kControl, wire::encode(std::vector{thread, i}));
        }
      });
    }
    if (end.segment() == 0) {
      senders.front().join();
    }
    end.start(inbox.handlers());
    if (end.segment() != 0) {
      return;
    }
    std::map<std::pair<int, int>, int> seen;
    for (int left = end.segment_count() * kThreads * kMessages; left > 0; --left) {
      const Inbox::Message message = inbox.next();
      const auto numbers = wire::decode<std::vector<int>>(message.bytes);
      ASSERT_EQ(numbers[1], (seen[{message.from, numbers[0]}]++));
    }
  });
}

TEST_P(EveryTransport, LetsHandlersSend) {
  on_every_segment([](Transport& end, Inbox& inbox) {
    // A token goes round the ring, growing by a byte at each hop. The last to hold it tells everyone.
    constexpr std::size_t kHops = 50;
    TransportHandlers handlers = inbox.handlers();
    handlers.on_message = [&end, keep = handlers.on_message](int from, Lane lane, Bytes token) {
      if (lane == Lane::kBulk) {
        keep(from, lane, std::move(token));
      } else if (token.size() < kHops) {
        token.push_back(1);
        end.send((end.segment() + 1) % end.segment_count(), Lane::kControl, std::move(token));
      } else {
        // To itself last, as it stops on hearing.
        for (int i = 1; i <= end.segment_count(); ++i) {
          end.send((end.segment() + i) % end.segment_count(), Lane::kBulk, token);
        }
      }
    };
    end.start(std::move(handlers));
    if (end.segment() == 0) {
      end.send(0, Lane::kControl, {});
    }
    const Inbox::Message news = inbox.next();
    EXPECT_EQ(news.bytes.size(), kHops);
    EXPECT_EQ(news.from, static_cast<int>(kHops) % end.segment_count());
  });
}

TEST_P(EveryTransport, StopDeliversWhatWasSentAndDropsTheRest) {
  on_every_segment([](Transport& end, Inbox& inbox) {
    end.start(inbox.handlers());
    end.send(0, Lane::kBulk, Bytes(9 * kPieceBytes));
    if (end.segment() == 0) {
      for (int i = 0; i < end.segment_count(); ++i) {
        EXPECT_EQ(inbox.next().bytes.size(), 9 * kPieceBytes);
      }
    }
    end.stop();
    for (int to = 0; to < end.segment_count(); ++to) {
      end.send(to, Lane::kControl, {});
    }
    EXPECT_EQ(inbox.message_count(), 0);
  });
}

TEST_P(EveryTransport, RunsNoHandlerOnceStopped) {
  on_every_segment([](Transport& end, Inbox& /*inbox*/) {
    std::atomic<int> entered = 0;
    std::atomic<int> left = 0;
    end.start({.on_message =
                   [&](int, Lane, const Bytes&) {
                     ++entered;
                     std::this_thread::sleep_for(1ms);
                     ++left;
                   },
               .on_failure = {}});
    const std::jthread sender([&](const std::stop_token& token) {
      for (int i = 0; !token.stop_requested(); ++i) {
        end.send(i % end.segment_count(), Lane::kControl, {});
        std::this_thread::sleep_for(100us);
      }
    });
    while (entered < 5) {
      std::this_thread::sleep_for(1ms);
    }
    end.stop();
    const int finished = left;
    std::this_thread::sleep_for(10ms);
    EXPECT_EQ(entered, finished);
  });
}

INSTANTIATE_TEST_SUITE_P(InProcess, EveryTransport,
                         ::testing::Values(Cluster{"One", 1}, Cluster{"Two", 2}, Cluster{"Three", 3},
                                           Cluster{"Eight", 8}),
                         ::testing::PrintToStringParamName());

INSTANTIATE_TEST_SUITE_P(Mpi, EveryTransport,
                         ::testing::Values(Cluster{"TwoOnUcx", 2, true, {"MPIR_CVAR_CH4_NETMOD=ucx"}},
                                           Cluster{"ThreeOverTcp", 3, true, {"MPIR_CVAR_NOLOCAL=1"}},
                                           Cluster{"Five", 5, true}),
                         ::testing::PrintToStringParamName());

TEST(InProcessTransport, MovesTheBuffer) {
  Inbox inbox;
  const auto ends = make_in_process_transports(2);
  ends[1]->start(inbox.handlers());
  Bytes message(100);
  const std::uint8_t* address = message.data();
  ends[0]->send(1, Lane::kBulk, std::move(message));
  EXPECT_EQ(inbox.next().bytes.data(), address);
}

}  // namespace
}  // namespace merganser::testing
