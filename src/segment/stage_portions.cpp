#include "segment/stage_portions.h"

namespace merganser {

void StagePortions::expect(Command& command) {
  const std::scoped_lock lock(mutex_);
  command_ = command.number;
  portions_.clear();
  auto* stage = std::get_if<RunStage>(&command.work);
  for (std::uint32_t scan = 0; stage != nullptr && scan < stage->share.size(); ++scan) {
    if (!stage->share[scan].may_be_taken) {
      continue;
    }
    const auto ask = [&transport = transport_, query = command.query,
                      name = ScanName{command_, scan}](std::uint64_t left) {
      transport.send(0, Lane::kControl, encode_message(WantRows{.query = query, .name = name, .rows_left = left}));
    };
    portions_[scan] = std::make_shared<ScanPortion>(std::move(stage->share[scan].files), ask);
  }
}

std::shared_ptr<ScanPortion> StagePortions::find(std::uint32_t scan) {
  std::unique_lock lock(mutex_);
  const ScanName name{.command = command_, .scan = scan};
  lock.unlock();
  return find(name);
}

std::shared_ptr<ScanPortion> StagePortions::find(const ScanName& name) {
  const std::scoped_lock lock(mutex_);
  const auto found = portions_.find(name.scan);
  return name.command == command_ && found != portions_.end() ? found->second : nullptr;
}

void StagePortions::on_request(const YieldRows& request) {
  if (const std::shared_ptr<ScanPortion> portion = find(request.name)) {
    transport_.send(0, Lane::kControl, encode_message(portion->yield(request)));
  }
}

void StagePortions::on_grant(GrantedRows granted) {
  if (const std::shared_ptr<ScanPortion> portion = find(granted.name)) {
    portion->receive(std::move(granted.files));
  }
}

void StagePortions::stop() {
  std::unique_lock lock(mutex_);
  const auto portions = portions_;
  lock.unlock();
  for (const auto& [scan, portion] : portions) {
    portion->stop();
  }
}

}  // namespace merganser
