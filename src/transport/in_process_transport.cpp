// The transport between segments in one process. send() moves the buffer, and runs the receiver's handler on the
// sender's thread. A reply may therefore arrive before send() returns, so a sender must not hold a lock that any
// handler takes, including the sender's own handler.
#include <atomic>
#include <cstddef>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "transport/mailbox.h"
#include "transport/transport.h"

namespace merganser {
namespace {

// All the transports share the mailboxes, so that the transports may be destroyed in any order.
using Mailboxes = std::vector<transport::Mailbox>;

class InProcessTransport final : public Transport {
 public:
  InProcessTransport(std::shared_ptr<Mailboxes> mailboxes, int segment)
      : mailboxes_(std::move(mailboxes)), segment_(segment) {}
  InProcessTransport(const InProcessTransport&) = delete;
  InProcessTransport& operator=(const InProcessTransport&) = delete;
  InProcessTransport(InProcessTransport&&) = delete;
  InProcessTransport& operator=(InProcessTransport&&) = delete;
  ~InProcessTransport() override { stop(); }

  [[nodiscard]] int segment() const override { return segment_; }
  [[nodiscard]] int segment_count() const override { return static_cast<int>(mailboxes_->size()); }
  [[nodiscard]] int segments_on_machine() const override { return segment_count(); }

  void start(TransportHandlers handlers) override { mailbox(segment_).open(std::move(handlers)); }

  void send(int to, Lane lane, Bytes message) override {
    if (!stopped_) {
      mailboxes_->at(static_cast<std::size_t>(to)).deliver(segment_, lane, std::move(message));
    }
  }

  void stop() override {
    stopped_ = true;
    mailbox(segment_).close();
  }

 private:
  transport::Mailbox& mailbox(int segment) { return (*mailboxes_)[static_cast<std::size_t>(segment)]; }

  std::shared_ptr<Mailboxes> mailboxes_;
  int segment_;
  std::atomic<bool> stopped_ = false;
};

}  // namespace

std::vector<std::unique_ptr<Transport>> make_in_process_transports(int segment_count) {
  if (segment_count < 1) {
    throw std::invalid_argument("There must be at least one segment");
  }
  const auto mailboxes = std::make_shared<Mailboxes>(static_cast<std::size_t>(segment_count));
  std::vector<std::unique_ptr<Transport>> ends;
  ends.reserve(mailboxes->size());
  for (int segment = 0; segment < segment_count; ++segment) {
    ends.push_back(std::make_unique<InProcessTransport>(mailboxes, segment));
  }
  return ends;
}

}  // namespace merganser
