#include "decoders/decoders.h"

#include <gtest/gtest.h>

namespace merganser::testing {
namespace {

constexpr std::size_t kLeadingBytes = 600;

TEST(Decoders, AcceptSoundInputsAndRefuseEveryShorterOne) {
  for (const Decoder& decoder : decoders()) {
    for (const Bytes& sound : decoder.sound_inputs) {
      EXPECT_TRUE(decoder.accepts(sound)) << decoder.name;
      for (std::size_t size = 0; !decoder.may_end_early && size < std::min(sound.size(), kLeadingBytes); ++size) {
        ASSERT_FALSE(decoder.accepts(Bytes(sound.data(), sound.data() + size))) << decoder.name << ", " << size;
      }
    }
  }
}

TEST(Decoders, AcceptOrRefuseAnyChangedByteCleanly) {
  for (const Decoder& decoder : decoders()) {
    for (const Bytes& sound : decoder.sound_inputs) {
      for (std::size_t at = 0; at < std::min(sound.size(), kLeadingBytes); ++at) {
        for (const std::uint8_t flipped : {0x01, 0x80, 0xFF}) {
          Bytes damaged = sound;
          damaged[at] ^= flipped;
          ASSERT_NO_THROW(decoder.accepts(damaged)) << decoder.name << ", byte " << at;
        }
      }
    }
  }
}

}  // namespace
}  // namespace merganser::testing
