// Seeded choices. They use none of the standard distributions, so a seed means the same under every library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

namespace merganser::fuzz {

class Dice {
 public:
  // Different streams of one seed are independent.
  Dice(std::uint64_t seed, std::uint64_t stream) {
    std::seed_seq words{seed, seed >> 32, stream, stream >> 32};
    engine_.seed(words);
  }

  int below(int limit) { return static_cast<int>(engine_() % static_cast<std::uint64_t>(limit)); }
  bool percent(int chance) { return below(100) < chance; }

  template <class T>
  const T& among(const std::vector<T>& choices) {
    return choices[engine_() % choices.size()];
  }
  int number(std::initializer_list<int> choices) { return choices.begin()[engine_() % choices.size()]; }
  std::string text(std::initializer_list<const char*> choices) { return choices.begin()[engine_() % choices.size()]; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace merganser::fuzz
