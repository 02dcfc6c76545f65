#include "scan/parquet/other_encodings.h"

#include <numeric>

#include "exec/keys/bit_bytes.h"
#include "exec/keys/vectors.h"
#include "scan/parquet/page_errors.h"
#include "scan/parquet/runs.h"

namespace merganser::parquet {
namespace {

__extension__ using Wide = __int128;

// A few bytes may stand for any number of values, and DuckDB's reader takes such a page a batch at a time.
constexpr std::size_t kLargestPlainPage = std::size_t{256} << 20;

std::uint8_t* make_room(std::size_t size, Bytes& out) {
  if (size > kLargestPlainPage) {
    throw Unsupported();
  }
  out.clear();
  out.resize(size + kSlackBytes);
  return out.data();
}

std::uint64_t take_zigzag(ByteSpan& page) {
  const std::uint64_t value = take_varint(page);
  return (value >> 1) ^ (0 - (value & 1));
}

// It may load up to 16 bytes past the last delta, which the page's slack allows.
template <class T>
T add_up_deltas(const std::uint8_t* packed, unsigned bits, std::size_t count, T least, T value, T* out) {
  const std::uint64_t mask = bits == 64 ? UINT64_MAX : (std::uint64_t{1} << bits) - 1;
  if (constexpr unsigned kBitsOfOneLoad = 57; bits <= kBitsOfOneLoad) {
    for (std::size_t i = 0, bit = 0; i < count; ++i, bit += bits) {
      out[i] = value += least + static_cast<T>((load<std::uint64_t>(packed + (bit / 8)) >> (bit % 8)) & mask);
    }
    return value;
  }
  for (std::size_t i = 0, bit = 0; i < count; ++i, bit += bits) {
    out[i] = value += least + static_cast<T>((load<Wide>(packed + (bit / 8)) >> (bit % 8)) & mask);
  }
  return value;
}

// Leaves `page` at the bytes that follow the numbers.
template <class T>
std::span<const T> take_deltas(ByteSpan& page, std::size_t most, Bytes& out) {
  const std::uint64_t block_size = take_varint(page);
  const std::uint64_t miniblocks = take_varint(page);
  const std::uint64_t count = take_varint(page);
  auto value = static_cast<T>(take_zigzag(page));
  require(miniblocks != 0 && block_size >= miniblocks && block_size <= UINT32_MAX && count <= most);
  const std::uint64_t miniblock_size = block_size / miniblocks;
  require(miniblock_size % 8 == 0);
  auto* values = reinterpret_cast<T*>(make_room(count * sizeof(T), out));
  values[0] = value;
  for (std::size_t done = 1; done < count;) {
    const auto least = static_cast<T>(take_zigzag(page));
    const std::uint8_t* widths = take_bytes(page, miniblocks);
    for (std::size_t mini = 0; mini < miniblocks && done < count; ++mini) {
      require(widths[mini] <= 64);
      const std::size_t wanted = std::min(miniblock_size, count - done);
      // Some writers leave the last miniblock short.
      require(((wanted * widths[mini]) + 7) / 8 <= page.size());
      const std::uint8_t* packed = take_bytes(page, std::min(miniblock_size * widths[mini] / 8, page.size()));
      value = add_up_deltas(packed, widths[mini], wanted, least, value, values + done);
      done += wanted;
    }
  }
  return {values, count};
}

template <std::size_t kWidth>
void join_byte_streams(const std::uint8_t* __restrict streams, std::size_t count, std::uint8_t* __restrict out) {
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t byte = 0; byte < kWidth; ++byte) {
      out[(i * kWidth) + byte] = streams[(byte * count) + i];
    }
  }
}

}  // namespace

ByteSpan plain_from_deltas(ByteSpan page, std::size_t width, std::size_t most, Bytes& out) {
  const std::size_t count = width == sizeof(std::uint32_t) ? take_deltas<std::uint32_t>(page, most, out).size()
                                                           : take_deltas<std::uint64_t>(page, most, out).size();
  return {out.data(), count * width};
}

ByteSpan plain_from_delta_strings(ByteSpan page, bool shares_prefixes, std::size_t most, Bytes& out) {
  Bytes prefix_bytes;
  Bytes suffix_bytes;
  const auto prefixes =
      shares_prefixes ? take_deltas<std::uint32_t>(page, most, prefix_bytes) : std::span<const std::uint32_t>();
  const auto suffixes = take_deltas<std::uint32_t>(page, most, suffix_bytes);
  require(!shares_prefixes || prefixes.size() == suffixes.size());
  const std::size_t size = std::accumulate(prefixes.begin(), prefixes.end(), suffixes.size_bytes()) +
                           std::accumulate(suffixes.begin(), suffixes.end(), std::size_t{0});
  std::uint8_t* to = make_room(size, out);
  ByteSpan previous(to, 0);
  for (std::size_t i = 0; i < suffixes.size(); ++i) {
    const std::uint32_t prefix = shares_prefixes ? prefixes[i] : 0;
    require(prefix <= previous.size());
    store(to, prefix + suffixes[i]);
    to += sizeof(std::uint32_t);
    std::memcpy(to, previous.data(), prefix);
    std::memcpy(to + prefix, take_bytes(page, suffixes[i]), suffixes[i]);
    previous = {to, prefix + suffixes[i]};
    to += previous.size();
  }
  return {out.data(), size};
}

ByteSpan plain_from_split_bytes(ByteSpan page, std::size_t width, Bytes& out) {
  require(page.size() % width == 0);
  const auto join = width == sizeof(std::uint32_t) ? join_byte_streams<sizeof(std::uint32_t)>
                                                   : join_byte_streams<sizeof(std::uint64_t)>;
  join(page.data(), page.size() / width, make_room(page.size(), out));
  return {out.data(), page.size()};
}

ByteSpan plain_from_big_endian(ByteSpan page, std::size_t stored_width, std::size_t width, Bytes& out) {
  const std::size_t count = page.size() / stored_width;
  std::uint8_t* to = make_room(count * width, out);
  // Each store writes a whole word. The next value then overwrites what lies beyond this one's width.
  const auto swapped = [&](std::size_t at) { return __builtin_bswap64(load<std::uint64_t>(page.data() + at)); };
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t at = i * stored_width;
    const auto high = static_cast<std::int64_t>(swapped(at));
    if (width < sizeof(Wide)) {
      store(to + (i * width), high >> (64 - (8 * stored_width)));
    } else {
      store(to + (i * width), ((Wide{high} << 64) | swapped(at + 8)) >> (128 - (8 * stored_width)));
    }
  }
  return {out.data(), count * width};
}

ByteSpan plain_from_uuids(ByteSpan page, Bytes& out) {
  const std::size_t size = page.size() - (page.size() % sizeof(Bits128));
  std::uint8_t* to = make_room(size, out);
  // DuckDB flips the first bit, so that UUIDs sort as signed numbers.
  constexpr std::uint64_t kFirstBit = std::uint64_t{1} << 63;
  for (std::size_t at = 0; at < size; at += sizeof(Bits128)) {
    store(to + at, Bits128{.low = __builtin_bswap64(load<std::uint64_t>(page.data() + at + 8)),
                           .high = __builtin_bswap64(load<std::uint64_t>(page.data() + at)) ^ kFirstBit});
  }
  return {out.data(), size};
}

ByteSpan plain_from_runs(ByteSpan page, std::size_t most, Bytes& out) {
  const auto size = load<std::uint32_t>(take_bytes(page, sizeof(std::uint32_t)));
  const std::uint8_t* first = take_bytes(page, size);
  Runs runs{.at = first, .end = first + size, .bit_width = 1};
  std::uint8_t* to = make_room(most + 8, out);
  // The runs do not say how many values they hold, so they are taken one after another.
  std::size_t count = 0;
  while (count < most && (runs.at < runs.end || runs.repeats_left + runs.groups_left > 0)) {
    const std::size_t in_run = runs.repeats_left + (8 * runs.groups_left);
    count += decode_runs(runs, std::clamp<std::size_t>(in_run, 1, most - count), to + count);
  }
  return {out.data(), count};
}

ByteSpan plain_from_bits(ByteSpan page, Bytes& out) {
  std::uint8_t* to = make_room(8 * page.size(), out);
  for (std::size_t i = 0; i < page.size(); ++i) {
    store(to + (8 * i), bits_to_bytes(page[i]));
  }
  return {out.data(), 8 * page.size()};
}

}  // namespace merganser::parquet
