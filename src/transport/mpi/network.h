// This rank's links to all its peers.
#pragma once

#include <map>
#include <stdexcept>
#include <string>

#include "transport/mailbox.h"
#include "transport/mpi/link.h"
#include "transport/mpi/session.h"

namespace merganser::transport::mpi {

class PeerLost : public std::runtime_error {
 public:
  PeerLost(int peer, const std::string& cause) : std::runtime_error(cause), peer_(peer) {}
  [[nodiscard]] int peer() const { return peer_; }

 private:
  int peer_;
};

// Only the progress thread may use the network. None of its functions waits.
class Network {
 public:
  // A peer is lost after `timeout` of silence.
  Network(const Session& session, Clock::duration timeout, Mailbox& mailbox);

  void send(int to, Lane lane, Bytes message);
  // Advances every link, and returns whether any part of a message moved. Throws PeerLost if a peer is lost.
  bool poll();
  void leave();

  [[nodiscard]] bool is_transferring() const;
  [[nodiscard]] bool is_closed() const;

 private:
  bool accept_frames();
  Clock::duration time_since_last_poll();

  MPI_Comm world_;
  Clock::duration timeout_;
  std::map<int, Link> links_;
  Clock::time_point last_poll_ = Clock::now();
};

}  // namespace merganser::transport::mpi
