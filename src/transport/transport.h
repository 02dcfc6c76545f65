// Carries bytes between segments. One Transport is one segment's end of the network.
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

// Messages from one sender to one receiver arrive in order within a lane. A control message may overtake a bulk
// message.
enum class Lane : std::uint8_t { kControl, kBulk };

// Handlers may run on any thread, several at once. They must not block, and may call send().
struct TransportHandlers {
  std::function<void(int from, Lane lane, Bytes message)> on_message;
  // Is called when a peer has died, frozen or lost its link. The cluster is unusable from then on.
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

  // Installs the handlers. Messages that arrived before this call are delivered now.
  virtual void start(TransportHandlers handlers) = 0;
  // Never blocks, needs no matching call from other segments, and may be called from any thread. `to` may be this
  // segment. A message that is sent after stop() is dropped.
  virtual void send(int to, Lane lane, Bytes message) = 0;
  // Delivers the messages that have already been sent. No handler runs after stop() returns.
  virtual void stop() = 0;

  // Returns this segment's share of its machine, if the transport knows the other segments' limits: see share_of().
  // Otherwise returns nothing, and resources_of() divides this process's limits by segments_on_machine().
  [[nodiscard]] virtual std::optional<MachineShare> resources() const { return std::nullopt; }
};

[[nodiscard]] MachineShare resources_of(const Transport& transport);

// Returns a transport for each of `segment_count` segments that all run in this process.
[[nodiscard]] std::vector<std::unique_ptr<Transport>> make_in_process_transports(int segment_count);

}  // namespace merganser
