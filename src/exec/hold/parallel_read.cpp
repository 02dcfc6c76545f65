#include "exec/hold/parallel_read.h"

#include <atomic>

#include "duck/parallel_for.h"

namespace merganser {

bool read_in_parallel(duckdb::ClientContext& client, SliceSource& source, std::size_t readers,
                      const std::function<bool(std::size_t reader, Slice slice)>& take) {
  std::atomic<bool> has_enough{false};
  while (true) {
    const WakeUp arrival;
    const Waker waker = arrival.waker();
    std::atomic<bool> is_blocked{false};
    parallel_for(client, readers, [&](std::size_t reader) {
      for (Polled polled = Polled::kRows; polled == Polled::kRows && !has_enough;) {
        Slice slice;
        polled = source.poll(slice, waker);
        if (polled == Polled::kBlocked) {
          is_blocked = true;
        }
        if (polled == Polled::kRows && !take(reader, std::move(slice))) {
          has_enough = true;
        }
      }
    });
    if (has_enough || !is_blocked) {
      return !has_enough;
    }
    arrival.wait();
  }
}

}  // namespace merganser
