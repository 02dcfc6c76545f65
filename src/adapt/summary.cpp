#include "adapt/summary.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <type_traits>

namespace merganser::adapt {
namespace {

constexpr std::uint16_t kFormatVersion = 1;

// One encoded payload. Each payload has its own length, so that a reader can skip a payload that it does not know.
struct Parcel {
  std::uint16_t tag = 0;
  std::uint16_t version = 0;
  Bytes body;

  void fields(auto& io) { io(tag, version, body); }
};

// On the wire, an envelope is followed by its XXH3 checksum.
struct Envelope {
  std::uint16_t format = kFormatVersion;
  std::uint64_t query = 0;
  std::uint32_t stage = 0;
  std::uint32_t segment = 0;
  std::vector<Parcel> parcels{};

  void fields(auto& io) { io(format, query, stage, segment, parcels); }
};

template <class... T>
constexpr bool tags_are_unique(std::type_identity<std::variant<T...>> /*payloads*/) {
  std::array tags{T::kTag...};
  std::ranges::sort(tags);
  return std::ranges::adjacent_find(tags) == tags.end();
}
static_assert(tags_are_unique(std::type_identity<Payload>{}));

template <class T>
void unpack_as(const Parcel& parcel, Summary& summary) {
  if (parcel.tag != T::kTag || parcel.version != T::kVersion) {
    return;
  }
  if (summary.find<T>() != nullptr) {
    throw DecodeError("A summary has the same payload twice");
  }
  summary.payloads.emplace_back(wire::decode<T>(parcel.body));
}

template <class... T>
void unpack(const Parcel& parcel, Summary& summary, std::type_identity<std::variant<T...>> /*payloads*/) {
  (unpack_as<T>(parcel, summary), ...);
}

std::uint64_t checksum(ByteSpan bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace

void Summary::fold(const Summary& other) {
  std::erase_if(payloads, [&](const Payload& ours) {
    return std::ranges::find(other.payloads, ours.index(), &Payload::index) == other.payloads.end();
  });
  for (Payload& payload : payloads) {
    std::visit([&]<class T>(T& ours) { ours.fold(*other.find<T>()); }, payload);
  }
}

Bytes encode(const Summary& summary) {
  Envelope envelope{.query = summary.query, .stage = summary.stage, .segment = summary.segment};
  for (const Payload& payload : summary.payloads) {
    const auto pack = []<class T>(const T& held) {
      return Parcel{.tag = T::kTag, .version = T::kVersion, .body = wire::encode(held)};
    };
    envelope.parcels.push_back(std::visit(pack, payload));
  }
  Bytes bytes = wire::encode(envelope);
  const Bytes trailer = wire::encode(checksum(bytes));
  bytes.insert(bytes.end(), trailer.begin(), trailer.end());
  return bytes;
}

Summary decode_summary(ByteSpan bytes) {
  if (bytes.size() < sizeof(std::uint64_t)) {
    throw DecodeError("A summary is cut short");
  }
  const ByteSpan body = bytes.first(bytes.size() - sizeof(std::uint64_t));
  if (wire::decode<std::uint64_t>(bytes.subspan(body.size())) != checksum(body)) {
    throw DecodeError("A summary fails its checksum");
  }
  const auto envelope = wire::decode<Envelope>(body);
  if (envelope.format != kFormatVersion) {
    throw DecodeError("A summary has an unknown format version");
  }
  Summary summary{.query = envelope.query, .stage = envelope.stage, .segment = envelope.segment};
  for (const Parcel& parcel : envelope.parcels) {
    unpack(parcel, summary, std::type_identity<Payload>{});
  }
  return summary;
}

}  // namespace merganser::adapt
