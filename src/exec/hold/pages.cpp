#include "exec/hold/pages.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

#include "duckdb/common/exception.hpp"
#include "duckdb/common/helper.hpp"

namespace merganser {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kPage = 4096;
// A table that doubles needs all of its smaller sizes again in the next query.
constexpr std::size_t kSpareWhileGrowing = std::size_t{64} << 20;

std::size_t mapped_length(std::size_t bytes) { return duckdb::AlignValue<std::size_t, kPage>(bytes); }

void* map_aligned(std::size_t length) {
  void* mapped = mmap(nullptr, length + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) {
    return nullptr;
  }
  auto* start = static_cast<std::uint8_t*>(mapped);
  const std::size_t lead = (kHugePage - (reinterpret_cast<std::uintptr_t>(start) % kHugePage)) % kHugePage;
  if (lead != 0) {
    munmap(start, lead);
  }
  munmap(start + lead + length, kHugePage - lead);
  madvise(start + lead, length, MADV_HUGEPAGE);
  return start + lead;
}

class SparePages {
 public:
  // It is never destroyed, as a thread may free its pages while the program exits.
  static SparePages& of_process() {
    static SparePages* const spare = [] {
      pthread_atfork([] { of_process().mutex_.lock(); }, [] { of_process().mutex_.unlock(); },
                     [] { of_process().mutex_.unlock(); });
      return new SparePages();
    }();
    return *spare;
  }

  void* take(std::size_t length) {
    std::unique_lock lock(mutex_);
    const auto fit = stretches_.lower_bound(length);
    if (fit == stretches_.end()) {
      // Spare pages must add little to the peak, so as many go back as are about to be mapped.
      trim_to(std::max(bytes_ - std::min(bytes_, length), kSpareWhileGrowing));
      lock.unlock();
      return map_aligned(length);
    }
    const auto [whole, start] = *fit;
    stretches_.erase(fit);
    bytes_ -= whole;
    const std::size_t rest = duckdb::AlignValue<std::size_t, kHugePage>(length);
    const bool keeps_rest = whole >= rest + kHugePage;
    if (keeps_rest) {
      add(start + rest, whole - rest);
    }
    if (const std::size_t end = keeps_rest ? rest : whole; end > length) {
      munmap(start + length, end - length);
    }
    return start;
  }

  void give(void* start, std::size_t length) {
    madvise(start, length, MADV_FREE);
    const std::scoped_lock lock(mutex_);
    add(static_cast<std::uint8_t*>(start), length);
    trim_to(std::max<std::int64_t>(allowance_, 0));
  }

  void add_allowance(std::int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    allowance_ += bytes;
    trim_to(std::max<std::int64_t>(allowance_, 0));
  }

  [[nodiscard]] std::size_t bytes() {
    const std::scoped_lock lock(mutex_);
    return bytes_;
  }

 private:
  // Neighbours are joined, or small uses would cut up the stretches that large ones need.
  void add(std::uint8_t* start, std::size_t length) {
    bytes_ += length;
    std::erase_if(stretches_, [&](const auto& stretch) {
      const auto [other_length, other] = stretch;
      if (other + other_length != start && start + length != other) {
        return false;
      }
      start = std::min(start, other, std::less());
      length += other_length;
      return true;
    });
    stretches_.emplace(length, start);
  }

  // A long stretch can serve any use, so the short ones go first.
  void trim_to(std::size_t most) {
    while (bytes_ > most) {
      const auto shortest = stretches_.extract(stretches_.begin());
      munmap(shortest.mapped(), shortest.key());
      bytes_ -= shortest.key();
    }
  }

  std::mutex mutex_;
  std::multimap<std::size_t, std::uint8_t*> stretches_;  // by length; each starts on a huge page
  std::size_t bytes_ = 0;
  std::int64_t allowance_ = 0;
};

}  // namespace

void Pages::add_spare_allowance(std::int64_t bytes) { SparePages::of_process().add_allowance(bytes); }

std::size_t Pages::spare_bytes() { return SparePages::of_process().bytes(); }

Pages::Pages(std::size_t bytes)
    : data_(bytes >= kHugePage ? SparePages::of_process().take(mapped_length(bytes))
                               : std::malloc(std::max<std::size_t>(bytes, 1))),  // NOLINT(*-no-malloc)
      size_(bytes) {
  if (data_ == nullptr) {
    throw duckdb::OutOfMemoryException("The system refused %llu bytes of memory", bytes);
  }
}

Pages::Pages(Pages&& other) noexcept
    : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}

Pages& Pages::operator=(Pages&& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  return *this;
}

Pages::~Pages() {
  if (size_ >= kHugePage) {
    SparePages::of_process().give(data_, mapped_length(size_));
  } else {
    std::free(data_);  // NOLINT(*-no-malloc)
  }
}

}  // namespace merganser
