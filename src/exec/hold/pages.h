// Uninitialised memory. A large amount is put on huge pages, because tables are read at random.
//
// The system zeroes every fresh page, which can take a fifth of a query's time. So the process keeps some freed pages
// for the next use. The system may take those back whenever it is short.
#pragma once

#include <cstddef>
#include <cstdint>

namespace merganser {

class Pages {
 public:
  Pages() = default;
  explicit Pages(std::size_t bytes);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  Pages(Pages&& other) noexcept;
  Pages& operator=(Pages&& other) noexcept;
  ~Pages();

  template <class T = std::uint8_t>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(data_);
  }
  [[nodiscard]] std::size_t size() const { return size_; }

  // Changes how many bytes of freed pages the process may keep, which starts as none.
  static void add_spare_allowance(std::int64_t bytes);
  [[nodiscard]] static std::size_t spare_bytes();

 private:
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace merganser
