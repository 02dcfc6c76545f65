#include "store/manifest.h"

#include <gmock/gmock.h>

#include <functional>
#include <random>

#include "merganser/error.h"

namespace merganser {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Manifest sample() {
  return {.table_id = "0123456789abcdef",
          .definition = {.columns = {{"id", "BIGINT", "", true}, {"na\"me", "VARCHAR", "nocase", false}},
                         .key_columns = {"id"}},
          .files = {{"part-0123456789abcdef-63.parquet", 63, 10, 400}}};
}

void expect_refusal(const std::string& text, const std::string& cause) {
  EXPECT_THAT([&] { static_cast<void>(decode_manifest(text, "t/m.json")); },
              ThrowsMessage<IoError>(testing::AllOf(HasSubstr("t/m.json"), HasSubstr(cause))));
}

std::string edited(const std::string& from, const std::string& to) {
  std::string text = encode_manifest(sample());
  return text.replace(text.find(from), from.size(), to);
}

TEST(Manifest, ReadsBackAsWritten) { EXPECT_EQ(decode_manifest(encode_manifest(sample()), ""), sample()); }

TEST(Manifest, MovesToVersionTwoOnlyForWhatVersionOneLacks) {
  const std::vector<std::function<void(TableDefinition&)>> features{
      [](auto& table) { table.columns[0].default_value = "1"; },
      [](auto& table) { table.columns[0].comment = ""; },
      [](auto& table) { table.columns[0].stored_as = "old"; },
      [](auto& table) { table.columns[1].since = table.generation = 1; },
      [](auto& table) { table.unique_keys = {{.columns = {"id"}, .is_primary = true}}; },
      [](auto& table) { table.checks = {"id > 0"}; },
      [](auto& table) { table.comment = "note"; },
      [](auto& table) { table.bucket_count = 256; }};
  EXPECT_THAT(encode_manifest(sample()), HasSubstr("\"version\": 1"));
  for (const auto& add_feature : features) {
    Manifest manifest = sample();
    add_feature(manifest.definition);
    EXPECT_THAT(encode_manifest(manifest), HasSubstr("\"version\": 2"));
    EXPECT_EQ(decode_manifest(encode_manifest(manifest), ""), manifest);
  }
}

TEST(Manifest, APackedFileHidesTheKeysFromTheFirstRelease) {
  Manifest packed = sample();
  packed.files[0].bucket_rows.resize(kTableBuckets);
  expect_refusal(encode_manifest(packed), "add up");
  packed.files[0].bucket_rows[3] = packed.files[0].rows;
  EXPECT_THAT(encode_manifest(packed), testing::AllOf(HasSubstr("\"version\": 1"), HasSubstr("\"key_columns\": []")));
  EXPECT_EQ(decode_manifest(encode_manifest(packed), ""), packed);
}

TEST(Manifest, RefusesNewerVersions) {
  expect_refusal(edited("\"version\": 1", "\"version\": 3"), "newer");
  expect_refusal(edited("\"hash_version\": 1", "\"hash_version\": 2"), "newer");
}

TEST(Manifest, RefusesDamage) {
  expect_refusal("", "damaged");
  expect_refusal(std::string(100'000, '['), "nested");
  expect_refusal(edited("\"bucket\": 63", "\"bucket\": 62"), "checksum");
}

TEST(Manifest, RefusesContentsThatWouldMislead) {
  Manifest outside = sample();
  outside.files[0].name = "../other.parquet";
  expect_refusal(encode_manifest(outside), "not the table's");
  Manifest twice = sample();
  twice.files.push_back(twice.files[0]);
  expect_refusal(encode_manifest(twice), "twice");
  Manifest bucket = sample();
  bucket.files[0].bucket = kTableBuckets;
  expect_refusal(encode_manifest(bucket), "bucket");
  Manifest key = sample();
  key.definition.key_columns = {"other"};
  expect_refusal(encode_manifest(key), "key");
}

TEST(Manifest, NoChangedByteGoesUnnoticed) {
  std::mt19937 random(1);
  const std::string original = encode_manifest(sample());
  for (int round = 0; round < 3000; ++round) {
    std::string text = original;
    text[random() % text.size()] = static_cast<char>(random());
    try {
      ASSERT_EQ(decode_manifest(text, ""), sample()) << text;
    } catch (const IoError&) {
      // As it should be, unless only white space changed.
    }
  }
}

}  // namespace
}  // namespace merganser
