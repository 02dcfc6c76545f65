// One connection that is cancelled, fails and goes on.
#include <gmock/gmock.h>
#include <malloc.h>
#include <unistd.h>

#include <filesystem>
#include <format>
#include <fstream>
#include <thread>

#include "merganser/merganser.h"

namespace merganser {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr bool kSanitized = true;  // LeakSanitizer then does the accounting
#else
constexpr bool kSanitized = false;
#endif

constexpr const char* kEndlessProbe =
    "SELECT count(*) FROM range(1000000000000000) a LEFT JOIN range(100) b ON hash(a.range) % 1000 = b.range";

std::string answer_of(Connection& connection, const std::string& sql) {
  return std::string(connection.query(sql).next()->text(0, 0).value_or("NULL"));
}

// Interrupts once, so that a lost interrupt hangs the test.
void expect_cancelled(Connection& connection, const std::string& sql, int stage, std::chrono::microseconds delay) {
  const std::jthread canceller([&](const std::stop_token& stop) {
    while (connection.progress().stage < stage && !stop.stop_requested()) {
      std::this_thread::yield();
    }
    std::this_thread::sleep_for(delay);
    connection.interrupt();
  });
  EXPECT_THROW(answer_of(connection, sql), InterruptedError) << sql;
}

struct Resources {
  std::ptrdiff_t threads = entries("/proc/self/task");
  std::ptrdiff_t files = entries("/proc/self/fd");
  std::size_t heap_bytes = mallinfo2().uordblks;
  std::size_t resident_bytes = resident_pages() * getpagesize();  // DuckDB's buffers have an allocator of their own

  static std::ptrdiff_t entries(const char* folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  }
  static std::size_t resident_pages() {
    std::size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages;
  }
};

// Of twenty, one fails on one segment, one is cancelled and one is left unread.
void run_mixed_query(Connection& connection, int number) {
  const int rows = 50 + (number % 100);
  const std::string join = std::format("FROM range(300) a(k) JOIN range({}) b(k) USING (k)", rows);
  switch (number % 20) {
    case 3:
      EXPECT_THROW(answer_of(connection, "SELECT sum(if(k = 40, error('planted'), k)) " + join), SqlError);
      break;
    case 7:
      expect_cancelled(connection, kEndlessProbe, 1, std::chrono::microseconds(number % 1500));
      break;
    case 11:
      EXPECT_TRUE(connection.query("FROM range(20000) a(k) LEFT JOIN range(10) b(k) USING (k)").next());
      break;
    default:
      EXPECT_EQ(answer_of(connection, "SELECT count(*) " + join), std::to_string(rows));
  }
}

TEST(Endurance, ThousandsOfQueriesLeakNoMemoryThreadOrFile) {
  constexpr int kQueries = kSanitized ? 200 : 5000;
  Connection connection({.segments = 3, .threads = 1, .settings = {{"adaptive_join", "on"}}});
  const auto run = [&](int count) {
    for (int number = 0; number < count && !testing::Test::HasFailure(); ++number) {
      if (number % 100 == 0) {
        connection.query(std::format("SET debug_force_spill = {}", number % 200 == 0));
      }
      run_mixed_query(connection, number);
    }
  };
  run(kQueries / 10);
  const Resources before;
  run(kQueries);
  const Resources after;
  EXPECT_EQ(after.threads, before.threads);
  EXPECT_EQ(after.files, before.files);
  RecordProperty("heap_growth", std::to_string(static_cast<std::ptrdiff_t>(after.heap_bytes - before.heap_bytes)));
  RecordProperty("resident_growth",
                 std::to_string(static_cast<std::ptrdiff_t>(after.resident_bytes - before.resident_bytes)));
  if (kSanitized) {
    return;
  }
  EXPECT_LT(after.heap_bytes, before.heap_bytes + (std::size_t{100} * kQueries));
  EXPECT_LT(after.resident_bytes, before.resident_bytes + (std::size_t{32} << 20));
}

TEST(Endurance, EveryLongLoopEndsAtOneInterruptAndTheNextQueryRuns) {
  const std::string pairs = "FROM range(300000) a(k) {} range(300000) b(k) ON {} hash(a.k, b.k) = 1";
  Connection connection({.segments = 3, .threads = 2});
  for (const char* spill : {"off", "on"}) {
    connection.query(std::string("SET debug_force_spill = ") + spill);
    for (const char* join : {"JOIN", "FULL JOIN", "ANTI JOIN"}) {
      for (const char* one_key : {"", "a.k // 300000 = b.k // 300000 AND"}) {
        const std::string sql = "SELECT count(*) " + std::vformat(pairs, std::make_format_args(join, one_key));
        expect_cancelled(connection, sql, 2, std::chrono::milliseconds(100));
        EXPECT_EQ(answer_of(connection, "SELECT count(*) FROM range(9) JOIN range(5) USING (range)"), "5");
      }
    }
  }
}

}  // namespace
}  // namespace merganser
