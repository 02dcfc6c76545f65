// The byte encoding of everything that crosses between segments, other than blocks.
// A struct takes part by listing its members once:  void fields(auto& io) { io(a, b, c); }
// Reading checks every length against the bytes that are left.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace merganser {

// Leaves new elements uninitialised, so that sizing a buffer does not write it twice.
template <class T>
struct UninitialisedAllocator : std::allocator<T> {
  template <class U>
  struct rebind {  // NOLINT(readability-identifier-naming): the standard's name
    using other = UninitialisedAllocator<U>;
  };
  template <class U, class... Args>
  void construct(U* at, Args&&... args) {
    if constexpr (sizeof...(Args) == 0) {
      ::new (static_cast<void*>(at)) U;
    } else {
      std::construct_at(at, std::forward<Args>(args)...);
    }
  }
};

using Bytes = std::vector<std::uint8_t, UninitialisedAllocator<std::uint8_t>>;
using ByteSpan = std::span<const std::uint8_t>;

struct DecodeError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

namespace wire {

template <class T>
concept Scalar = (std::is_arithmetic_v<T> || std::is_enum_v<T>) && !std::is_same_v<T, bool>;

class Writer {
 public:
  template <class... T>
  void operator()(const T&... values) {
    (put(values), ...);
  }
  [[nodiscard]] Bytes take() { return std::move(out_); }

 private:
  void raw(const void* data, std::size_t size) {
    if (size == 0) {
      return;
    }
    const std::size_t at = out_.size();
    // The small fields that follow a large array must not make the buffer grow again, which would copy the array.
    if (constexpr std::size_t kSpareBytes = 4096; size > out_.capacity() && size > kSpareBytes) {
      out_.reserve(at + size + kSpareBytes);
    }
    out_.resize(at + size);
    std::memcpy(out_.data() + at, data, size);
  }
  template <class T>
  void put(const T& value) {
    if constexpr (Scalar<T> || std::is_same_v<T, bool>) {
      raw(&value, sizeof value);
    } else {
      const_cast<T&>(value).fields(*this);  // NOLINT(*-const-cast): one list serves both directions
    }
  }
  void put(const std::string& text) {
    put(std::uint64_t{text.size()});
    raw(text.data(), text.size());
  }
  template <class T, class A>
  void put(const std::vector<T, A>& items) {
    put(std::uint64_t{items.size()});
    if constexpr (Scalar<T>) {
      raw(items.data(), items.size() * sizeof(T));
    } else {
      for (const T& item : items) {
        put(item);
      }
    }
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) {
      put(*value);
    }
  }
  template <class... T>
  void put(const std::variant<T...>& value) {
    put(static_cast<std::uint8_t>(value.index()));
    std::visit([this](const auto& held) { this->put(held); }, value);
  }

  Bytes out_;
};

class Reader {
 public:
  explicit Reader(ByteSpan in) : in_(in) {}
  template <class... T>
  void operator()(T&... values) {
    (get(values), ...);
  }
  [[nodiscard]] ByteSpan rest() const { return in_; }

 private:
  void raw(void* data, std::size_t size) {
    if (size > in_.size()) {
      throw DecodeError("A message is cut short");
    }
    if (size != 0) {
      std::memcpy(data, in_.data(), size);
    }
    in_ = in_.subspan(size);
  }
  std::size_t length(std::size_t least_item_bytes) {
    std::uint64_t count = 0;
    get(count);
    if (count > in_.size() / least_item_bytes) {
      throw DecodeError("A message claims more items than it holds");
    }
    return count;
  }
  template <class T>
  void get(T& value) {
    if constexpr (Scalar<T>) {
      raw(&value, sizeof value);
    } else {
      value.fields(*this);
    }
  }
  void get(bool& value) {
    std::uint8_t byte = 0;
    get(byte);
    value = byte != 0;
  }
  void get(std::string& text) {
    text.resize(length(1));
    raw(text.data(), text.size());
  }
  template <class T, class A>
  void get(std::vector<T, A>& items) {
    if constexpr (Scalar<T>) {
      items.resize(length(sizeof(T)));
      raw(items.data(), items.size() * sizeof(T));
    } else {
      items.clear();
      for (std::size_t left = length(1); left > 0; --left) {
        get(items.emplace_back());
      }
    }
  }
  template <class T>
  void get(std::optional<T>& value) {
    bool present = false;
    get(present);
    present ? get(value.emplace()) : value.reset();
  }
  template <class... T>
  void get(std::variant<T...>& value) {
    std::uint8_t index = 0;
    get(index);
    if (index >= sizeof...(T)) {
      throw DecodeError("A message has an unknown kind");
    }
    std::size_t at = 0;
    ((at++ == index ? get(value.template emplace<T>()) : void()), ...);
  }

  ByteSpan in_;
};

template <class T>
[[nodiscard]] Bytes encode(const T& value) {
  Writer writer;
  writer(value);
  return writer.take();
}

template <class T>
[[nodiscard]] T decode(ByteSpan bytes) {
  Reader reader(bytes);
  T value{};
  reader(value);
  if (!reader.rest().empty()) {
    throw DecodeError("A message has bytes after its end");
  }
  return value;
}

}  // namespace wire
}  // namespace merganser
