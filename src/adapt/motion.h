// Which rows of a hold each segment reads.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace merganser::adapt {

enum class Motion : std::uint8_t { kLocal, kBroadcast, kRedistribute, kRoundRobin, kGather };

constexpr std::string_view name(Motion motion) {
  constexpr std::array<std::string_view, 5> kNames{"local", "broadcast", "redistribute", "round_robin", "gather"};
  return kNames.at(static_cast<std::size_t>(motion));
}

}  // namespace merganser::adapt
