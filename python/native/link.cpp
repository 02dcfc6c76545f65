#include "link.h"

namespace merganser::python {

class Link::End final : public Transport {
 public:
  explicit End(std::shared_ptr<Link> link) : link_(std::move(link)) {}
  ~End() override { link_->stop(); }

  [[nodiscard]] int segment() const override { return link_->segment_; }
  [[nodiscard]] int segment_count() const override { return link_->segment_count_; }
  [[nodiscard]] int segments_on_machine() const override { return link_->segments_on_machine_; }
  [[nodiscard]] std::optional<MachineShare> resources() const override { return link_->resources_; }

  void start(TransportHandlers handlers) override { link_->inbox_.open(std::move(handlers)); }
  void send(int to, Lane lane, Bytes message) override { link_->send(to, lane, std::move(message)); }
  void stop() override { link_->stop(); }

 private:
  std::shared_ptr<Link> link_;
};

std::unique_ptr<Transport> Link::transport() { return std::make_unique<End>(shared_from_this()); }

void Link::send(int to, Lane lane, Bytes message) {
  if (to == segment_) {
    inbox_.deliver(segment_, lane, std::move(message));
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (stopped_) {
    return;
  }
  Outbox& outbox = outboxes_[{to, lane}];
  outbox.messages.push_back(std::move(message));
  outbox.changed.notify_one();
}

std::vector<Bytes> Link::take(int to, Lane lane) {
  std::unique_lock lock(mutex_);
  Outbox& outbox = outboxes_[{to, lane}];
  outbox.changed.wait(lock, [&] { return stopped_ || !outbox.messages.empty(); });
  return std::exchange(outbox.messages, {});
}

void Link::stop() {
  inbox_.close();
  const std::scoped_lock lock(mutex_);
  stopped_ = true;
  for (auto& [peer, outbox] : outboxes_) {
    outbox.changed.notify_all();
  }
}

}  // namespace merganser::python
