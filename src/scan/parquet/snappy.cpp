#include "scan/parquet/snappy.h"

#include "exec/keys/vectors.h"
#include "scan/parquet/page_errors.h"

namespace merganser::parquet {
namespace {

constexpr std::size_t kStep = 16;
constexpr std::uint32_t kLongestPlainLiteral = 60;

// The kind of a Snappy element, which is in the low two bits of its tag.
enum Kind : std::uint8_t { kLiteral, kNearCopy, kCopy, kFarCopy };

struct CopyTag {
  std::uint16_t length = UINT16_MAX;  // for other kinds of tag, the default is too long for take_short_copy()
  std::uint16_t offset_high = 0;
  std::uint32_t offset_mask = 0;
};

constexpr auto kCopyTags = [] {
  std::array<CopyTag, 256> tags{};
  for (std::uint32_t tag = 0; tag < tags.size(); ++tag) {
    if (tag % 4 == kNearCopy) {
      tags[tag] = {.length = static_cast<std::uint16_t>(4 + ((tag >> 2) & 7)),
                   .offset_high = static_cast<std::uint16_t>((tag >> 5) << 8),
                   .offset_mask = 0xFF};
    } else if (tag % 4 == kCopy) {
      tags[tag] = {.length = static_cast<std::uint16_t>((tag >> 2) + 1), .offset_mask = 0xFFFF};
    }
  }
  return tags;
}();

// For a literal of up to four bytes: its bits of a word, and the length of the copy that completes the word.
struct WordLiteral {
  std::uint32_t mask = 0;
  std::uint32_t copy_length = 0;
};

constexpr auto kWordLiterals = [] {
  std::array<WordLiteral, 256> literals{};
  for (std::uint32_t length = 1; length <= 4; ++length) {
    literals[4 * (length - 1)] = {.mask = UINT32_MAX >> (32 - (8 * length)), .copy_length = 8 - length};
  }
  return literals;
}();

void copy_step(std::uint8_t* to, const std::uint8_t* from) {
  using Lane = std::uint8_t __attribute__((vector_size(kStep)));
  store(to, load<Lane>(from));
}

struct Stream {
  const std::uint8_t* in;
  const std::uint8_t* in_end;
  std::uint8_t* out_begin;
  std::uint8_t* out;
  std::uint8_t* out_end;

  // Whether there is room for a fast step: even after the longest short literal, the input has another tag.
  [[nodiscard]] bool has_a_step() const { return in + kStep + 1 < in_end && out < out_end; }
  [[nodiscard]] bool reaches(std::size_t offset) const { return offset <= static_cast<std::size_t>(out - out_begin); }

  // take_short_literal() and take_short_copy() may overrun into the slack. The stream then ends at the wrong place,
  // which unpack_snappy() detects.
  void take_short_literal() {
    const std::uint32_t tag = *in;
    if (tag % 4 != kLiteral || tag >= 4 * kStep) {
      return;
    }
    const std::size_t length = (tag >> 2) + 1;
    copy_step(out, in + 1);
    out += length;
    in += length + 1;
  }

  bool take_short_copy() {
    const auto word = load<std::uint32_t>(in);
    const CopyTag tag = kCopyTags[word & 0xFF];
    const std::size_t offset = ((word >> 8) & tag.offset_mask) | tag.offset_high;
    if (tag.length > kStep || offset < tag.length || !reaches(offset)) [[unlikely]] {
      return false;
    }
    copy_step(out, out - offset);
    out += tag.length;
    in += (word % 4) + 1;
    return true;
  }

  // A page of 64-bit numbers is mostly pairs of elements that make one number: a literal of its low bytes, and a copy
  // of an earlier number's high bytes. Such a pair is written as one word, which a later pair can load without waiting.
  // Returns how many pairs it took.
  std::size_t take_words() {
    constexpr std::size_t kWord = sizeof(std::uint64_t);
    const std::size_t most = std::min(in_end - in, out_end - out) / kWord;
    const std::uint8_t* from = in;
    std::uint8_t* to = out;
    for (const std::uint8_t* end = to + (most * kWord); to < end; to += kWord) {
      const std::size_t tag = *from;
      const std::uint8_t* copy = from + (tag >> 2) + 2;
      // The next pair's place depends on the copy's tag. A shift gives that sooner than a second load would.
      const std::uint64_t copy_bytes = load<std::uint64_t>(from + 2) >> ((2 * tag) % 64);
      const std::size_t copy_kind = copy_bytes % 4;
      const CopyTag& copy_tag = kCopyTags[copy_bytes & 0xFF];
      const std::size_t offset = ((copy_bytes >> 8) & copy_tag.offset_mask) | copy_tag.offset_high;
      if (kWordLiterals[tag].copy_length != copy_tag.length || offset < kWord ||
          offset > static_cast<std::size_t>(to - out_begin)) [[unlikely]] {
        break;
      }
      const auto earlier = load<std::uint64_t>(to - offset);
      store(to, earlier ^ ((earlier ^ load<std::uint32_t>(from + 1)) & kWordLiterals[tag].mask));
      from = copy + copy_kind + 1;
    }
    in = from;
    return (to - std::exchange(out, to)) / kWord;
  }

  void take_literal(std::size_t length) {
    if (length > kLongestPlainLiteral) {
      const std::size_t bytes = length - kLongestPlainLiteral;
      length = std::size_t{load<std::uint32_t>(in) & (UINT32_MAX >> (32 - (8 * bytes)))} + 1;
      in += bytes;
    }
    require(std::cmp_less_equal(length, std::min(in_end - in, out_end - out)));
    if (length <= 2 * kStep) {
      copy_step(out, in);
      copy_step(out + kStep, in + kStep);
    } else {
      std::memcpy(out, in, length);
    }
    in += length;
    out += length;
  }

  void take_copy(std::size_t length, std::size_t offset) {
    require(offset != 0 && reaches(offset) && std::cmp_less_equal(length, out_end - out));
    const std::uint8_t* from = out - offset;
    if (offset >= kStep) {
      for (std::size_t i = 0; i < length; i += kStep) {
        copy_step(out + i, from + i);
      }
    } else if (offset >= kStep / 2) {
      for (std::size_t i = 0; i < length; i += kStep / 2) {
        store(out + i, load<std::uint64_t>(from + i));
      }
    } else {
      for (std::size_t i = 0; i < length; ++i) {
        out[i] = from[i];
      }
    }
    out += length;
  }

  void take_any() {
    const std::uint32_t tag = *in++;
    if (tag % 4 == kLiteral) {
      return take_literal((tag >> 2) + 1);
    }
    const auto word = load<std::uint32_t>(in);
    in += tag % 4 == kFarCopy ? 4 : tag % 4;
    if (tag % 4 == kFarCopy) {
      return take_copy((tag >> 2) + 1, word);
    }
    take_copy(kCopyTags[tag].length, (word & kCopyTags[tag].offset_mask) | kCopyTags[tag].offset_high);
  }
};

}  // namespace

void unpack_snappy(std::span<const std::uint8_t> packed, std::span<std::uint8_t> out) {
  constexpr std::size_t kLongestPreamble = 5;
  const std::size_t whole = packed.size();
  require(take_varint(packed) == out.size());
  require(whole - packed.size() <= kLongestPreamble);
  Stream stream{.in = packed.data(),
                .in_end = packed.data() + packed.size(),
                .out_begin = out.data(),
                .out = out.data(),
                .out_end = out.data() + out.size()};
  // Text has few such words, so each failure to find a run of them puts off the next try for longer.
  for (std::size_t steps = 1; stream.has_a_step();) {
    steps = stream.take_words() >= 4 ? 1 : std::min<std::size_t>(2 * steps, 1024);
    for (std::size_t step = 0; step < steps && stream.has_a_step(); ++step) {
      stream.take_short_literal();
      if (!stream.take_short_copy()) {
        stream.take_any();
      }
    }
  }
  while (stream.in < stream.in_end) {
    stream.take_any();
  }
  require(stream.in == stream.in_end && stream.out == stream.out_end);
}

}  // namespace merganser::parquet
