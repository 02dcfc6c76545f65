// libFuzzer's way into the decoders. tests/decoders/fuzz builds and runs it.
#include <fstream>
#include <stdexcept>
#include <string>

#include "decoders/decoders.h"

namespace {

const merganser::testing::Decoder* chosen = nullptr;

}  // namespace

// The last argument is the folder of the corpus, and is named for its decoder.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const std::string corpus = (*argv)[*argc - 1];
  for (const merganser::testing::Decoder& decoder : merganser::testing::decoders()) {
    if (corpus.ends_with("/" + std::string(decoder.name))) {
      chosen = &decoder;
    }
  }
  if (chosen == nullptr) {
    throw std::invalid_argument(corpus + " is not named for a decoder");
  }
  for (std::size_t i = 0; i < chosen->sound_inputs.size(); ++i) {
    const merganser::Bytes& input = chosen->sound_inputs[i];
    std::ofstream(corpus + "/sound-" + std::to_string(i), std::ios::binary) << std::string(input.begin(), input.end());
  }
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen->accepts(merganser::Bytes(data, data + size));
  return 0;
}
