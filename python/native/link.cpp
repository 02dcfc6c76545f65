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
  if (!outbox.is_busy && outbox.messages.size() == 1) {
    ready_.push_back({to, lane});
    changed_.notify_one();
  }
}

std::pair<Link::Address, std::vector<Bytes>> Link::take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return stopped_ || !ready_.empty(); });
  if (ready_.empty()) {
    return {};
  }
  const Address address = ready_.front();
  ready_.pop_front();
  Outbox& outbox = outboxes_[address];
  outbox.is_busy = true;
  return {address, std::exchange(outbox.messages, {})};
}

void Link::delivered(Address address) {
  const std::scoped_lock lock(mutex_);
  Outbox& outbox = outboxes_[address];
  outbox.is_busy = false;
  // No thread need be woken, as the caller comes back for more.
  if (!outbox.messages.empty()) {
    ready_.push_back(address);
  }
}

void Link::stop() {
  inbox_.close();
  const std::scoped_lock lock(mutex_);
  stopped_ = true;
  changed_.notify_all();
}

}  // namespace merganser::python
