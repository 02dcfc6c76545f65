#include <gmock/gmock.h>

#include <ctime>
#include <future>
#include <latch>

#include "base/serial_time.h"
#include "base/work_queue.h"

namespace merganser {
namespace {

TEST(WorkQueue, OneThreadRunsJobsInOrder) {
  std::vector<int> order;
  std::promise<void> ended;
  WorkQueue queue("test");
  for (int job = 0; job < 4; ++job) {
    queue.post([&order, job] { order.push_back(job); });
  }
  queue.post([&] { ended.set_value(); });
  ended.get_future().wait();
  EXPECT_THAT(order, testing::ElementsAre(0, 1, 2, 3));
  EXPECT_EQ(queue.cpu_clocks().size(), 1U);
}

TEST(WorkQueue, StartsAThreadForEachJobThatFindsNoneUpToItsLimit) {
  std::latch together(4);
  WorkQueue queue("test");
  queue.allow_threads(3);
  EXPECT_EQ(queue.cpu_clocks().size(), 0U);
  for (int job = 0; job < 3; ++job) {
    queue.post([&] { together.arrive_and_wait(); });
  }
  queue.post([] {});
  together.arrive_and_wait();
  EXPECT_EQ(queue.cpu_clocks().size(), 3U);
}

// The process has no other thread, so its processor time is this thread's.
void use_processor(double seconds) {
  for (const std::clock_t start = std::clock(); static_cast<double>(std::clock() - start) < seconds * CLOCKS_PER_SEC;) {
  }
}

TEST(SerialTime, LeavesOutSharedWorkEvenIfThatNests) {
  take_serial_seconds();
  use_processor(0.02);
  {
    const SharedWork outer;
    const SharedWork inner;
    use_processor(0.2);
  }
  EXPECT_THAT(take_serial_seconds(), testing::AllOf(testing::Gt(0.01), testing::Lt(0.2)));
}

}  // namespace
}  // namespace merganser
