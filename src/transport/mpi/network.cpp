#include "transport/mpi/network.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace merganser::transport::mpi {
namespace {

// Probes are limited so that a flood of arrivals cannot starve deliveries and sends.
constexpr int kProbesPerPoll = 64;

}  // namespace

Network::Network(const Session& session, Clock::duration timeout, Mailbox& mailbox)
    : world_(session.world), timeout_(timeout) {
  for (int peer = 0; peer < session.rank_count; ++peer) {
    if (peer != session.rank) {
      links_.try_emplace(peer, world_, peer, timeout, mailbox);
    }
  }
}

void Network::send(int to, Lane lane, Bytes message) { links_.at(to).send(lane, std::move(message)); }

bool Network::poll() {
  const Clock::duration elapsed = time_since_last_poll();
  bool moved = accept_frames();
  for (auto& [peer, link] : links_) {
    if (const auto cause = link.pass_time(elapsed)) {
      throw PeerLost(peer, *cause);
    }
    try {
      moved |= link.advance();
    } catch (const MpiError& error) {
      throw PeerLost(peer, error.what());
    }
  }
  return moved;
}

// A long gap between polls means that this process was paused, perhaps with the whole job. The gap is capped so that it
// does not count as the peers' silence.
Clock::duration Network::time_since_last_poll() {
  const Clock::time_point now = Clock::now();
  return std::min(now - std::exchange(last_poll_, now), timeout_ / 4);
}

bool Network::accept_frames() {
  bool moved = false;
  // An MPI probe that finds nothing also reads the network, but only the next probe sees what was read. So the loop
  // stops at the second miss.
  for (int misses = 0, probes = 0; misses < 2 && probes < kProbesPerPoll; ++probes) {
    int found = 0;
    MPI_Message frame = MPI_MESSAGE_NULL;
    MPI_Status status{};
    check(MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, world_, &found, &frame, &status));
    if (found == 0) {
      ++misses;
    } else {
      moved |= links_.at(status.MPI_SOURCE).accept(frame, status);
    }
  }
  return moved;
}

void Network::leave() {
  for (Link& link : links_ | std::views::values) {
    link.leave();
  }
}

bool Network::is_transferring() const {
  return std::ranges::any_of(links_ | std::views::values, &Link::is_transferring);
}

bool Network::is_closed() const { return std::ranges::all_of(links_ | std::views::values, &Link::is_closed); }

}  // namespace merganser::transport::mpi
