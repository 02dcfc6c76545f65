// One segment's holds, and its end of every motion. Readers pull: nothing is sent that was not asked for, so nothing
// piles up. A thread of its own serves sealed holds, whatever else the segment is doing, so no reader can wait for
// ever.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/work_queue.h"
#include "duck/cancellation.h"
#include "exec/hold/hold.h"
#include "protocol/messages.h"
#include "transport/transport.h"

namespace merganser {

class FetchWindow;

// Any thread may call any member.
class Exchange {
 public:
  Exchange(Transport& transport, const Cancellation& cancellation, std::string thread_name);

  [[nodiscard]] int segment() const { return transport_.segment(); }
  [[nodiscard]] int segment_count() const { return transport_.segment_count(); }

  void put(HoldId id, std::shared_ptr<Hold> hold);
  [[nodiscard]] std::shared_ptr<Hold> hold(HoldId id) const;
  void drop(HoldId id);
  void drop_all();

  // The rows that `read` gives this segment. `moved`, if given, counts the bytes that come from others.
  [[nodiscard]] std::unique_ptr<SliceSource> open(const HoldRead& read, std::atomic<std::uint64_t>* moved = nullptr);
  // Those of one owner, in order.
  [[nodiscard]] std::unique_ptr<SliceSource> open_owner(const HoldRead& read, int owner,
                                                        std::atomic<std::uint64_t>* moved = nullptr);
  void compress_replies(bool compresses) { compresses_ = compresses; }
  std::uint64_t take_bytes_received() { return bytes_received_.exchange(0); }
  [[nodiscard]] bool has_served() const { return has_served_; }

  // For the transport's handlers; they do not block.
  void on_fetch(int from, Fetch fetch);
  void on_reply(FetchReply reply, Bytes blocks);
  // Makes waiting readers look at the cancellation.
  void wake_readers();
  void stop() { server_.stop(); }

 private:
  friend class HoldReader;
  std::shared_ptr<FetchWindow> add_reader(std::vector<std::pair<int, Fetch>> lanes, std::size_t window);
  void serve(int reader, const Fetch& fetch) const;

  Transport& transport_;
  const Cancellation& cancellation_;
  std::atomic<std::uint64_t> bytes_received_{0};
  std::atomic<bool> has_served_{false};
  std::atomic<bool> compresses_{false};

  mutable std::mutex mutex_;  // guards these three
  std::map<HoldId, std::shared_ptr<Hold>> holds_;
  std::map<std::uint64_t, std::weak_ptr<FetchWindow>> readers_;
  std::uint64_t last_reader_ = 0;

  WorkQueue server_;
};

}  // namespace merganser
