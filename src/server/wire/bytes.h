// Reads and writes the protocol's big-endian numbers and its strings.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "server/wire/pg_error.h"

namespace merganser::server {

template <class Number>
[[nodiscard]] std::array<char, sizeof(Number)> to_network_order(Number number) {
  auto bytes = std::bit_cast<std::array<char, sizeof(Number)>>(number);
  if constexpr (std::endian::native == std::endian::little) {
    std::ranges::reverse(bytes);
  }
  return bytes;
}

template <class Number>
void put(std::string& out, Number number) {
  out.append(to_network_order(number).data(), sizeof number);
}

inline void put_string(std::string& out, std::string_view text) {
  out.append(text.substr(0, text.find('\0')));
  out += '\0';
}

// Writes a 32-bit length that is filled in once what it measures has been written.
class LengthField {
 public:
  explicit LengthField(std::string& out) : out_(out), start_(out.size()) { out.append(sizeof(std::int32_t), '\0'); }

  // A message's length counts the field itself, and a value's does not.
  void close(bool counts_itself) const {
    const std::size_t length = out_.size() - start_ - (counts_itself ? 0 : sizeof(std::int32_t));
    if (length > INT32_MAX) {
      throw PgError(kLimitExceeded, "A row of 2 GiB or more cannot be sent");
    }
    std::memcpy(&out_[start_], to_network_order(static_cast<std::int32_t>(length)).data(), sizeof(std::int32_t));
  }

 private:
  std::string& out_;
  std::size_t start_;
};

// Throws a PgError of the given code if the bytes end too early.
class ByteReader {
 public:
  ByteReader(std::string_view bytes, const char* error_code) : rest_(bytes), error_code_(error_code) {}

  [[nodiscard]] std::string_view bytes(std::size_t count) {
    require(count <= rest_.size(), "The client sent too few bytes");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class Number>
  [[nodiscard]] Number number() {
    std::array<char, sizeof(Number)> in_network_order{};
    std::copy_n(bytes(sizeof(Number)).begin(), sizeof(Number), in_network_order.begin());
    return std::bit_cast<Number>(to_network_order(std::bit_cast<Number>(in_network_order)));
  }

  [[nodiscard]] std::string_view string() {
    const std::string_view text = bytes(rest_.find('\0'));
    rest_.remove_prefix(1);
    return text;
  }

  [[nodiscard]] std::string_view rest() { return bytes(rest_.size()); }
  [[nodiscard]] std::size_t size() const { return rest_.size(); }
  void expect_end() const { require(rest_.empty(), "The client sent too many bytes"); }
  void require(bool condition, const char* complaint) const {
    if (!condition) {
      throw PgError(error_code_, complaint);
    }
  }

 private:
  std::string_view rest_;
  const char* error_code_;
};

}  // namespace merganser::server
