// Bytes between segments. One Transport is one segment's end of the network.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/wire.h"
#include "merganser/resources.h"

namespace merganser {

// Messages from one sender to one receiver arrive in order within a lane. Control may overtake bulk.
enum class Lane : std::uint8_t { kControl, kBulk };

// Handlers may run on any thread, several at once. They must not block, and may call send().
struct TransportHandlers {
  std::function<void(int from, Lane lane, Bytes message)> on_message;
  // A peer died, froze or lost its link. The cluster is unusable from then on.
  std::function<void(int peer, const std::string& cause)> on_failure;
};

class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  Transport(Transport&&) = delete;
  Transport& operator=(Transport&&) = delete;
  virtual ~Transport() = default;

  [[nodiscard]] virtual int segment() const = 0;
  [[nodiscard]] virtual int segment_count() const = 0;
  // How many segments share this machine's cores and memory.
  [[nodiscard]] virtual int segments_on_machine() const = 0;

  // Messages that came earlier are delivered once this is called.
  virtual void start(TransportHandlers handlers) = 0;
  // Any thread; never blocks; not collective. `to` may be this segment. Dropped after stop().
  virtual void send(int to, Lane lane, Bytes message) = 0;
  // Delivers what was sent. No handler runs after it returns.
  virtual void stop() = 0;

  // This segment's share, if the transport knows the limits of the others: see share_of(). Otherwise the limits of this
  // process are divided by segments_on_machine().
  [[nodiscard]] virtual std::optional<MachineShare> resources() const { return std::nullopt; }
};

[[nodiscard]] MachineShare resources_of(const Transport& transport);

// The ends of `segment_count` segments in this process.
[[nodiscard]] std::vector<std::unique_ptr<Transport>> make_in_process_transports(int segment_count);

}  // namespace merganser
