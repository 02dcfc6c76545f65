// DuckDB converts a BIGNUM to and from text in quadratic time, and makes an unreadable BIGNUM of text such as '0.5'.
// Stored tables keep a BIGNUM as text, so every write and read of a stored BIGNUM goes through these casts.
#include <gmpxx.h>

#include "duck/cast_edits.h"
#include "duck/guards/guard_list.h"
#include "duckdb/common/types/bignum.hpp"

namespace merganser {
namespace {

using duckdb::Bignum;
using duckdb::bignum_t;
using duckdb::string_t;

constexpr int kBigEndian = 1;

std::string bytes_of(string_t text) {
  duckdb::idx_t first = 0;
  duckdb::idx_t end = 0;
  bool is_negative = false;
  bool is_zero = false;
  if (!Bignum::VarcharFormatting(text, first, end, is_negative, is_zero) ||
      std::ranges::none_of(std::string_view(text.GetData(), text.GetSize()), duckdb::StringUtil::CharacterIsDigit)) {
    throw duckdb::ConversionException("Could not convert string '%s' to Bignum", text.GetString());
  }
  if (is_zero || first == end) {
    return Bignum::InitializeBignumZero();
  }
  const mpz_class number(std::string(text.GetData() + first, end - first), 10);
  std::vector<std::uint8_t> magnitude(mpz_sizeinbase(number.get_mpz_t(), 256));
  if (magnitude.size() > Bignum::MAX_DATA_SIZE) {
    throw duckdb::OutOfRangeException("A BIGNUM has at most %d bytes", Bignum::MAX_DATA_SIZE);
  }
  mpz_export(magnitude.data(), nullptr, kBigEndian, 1, kBigEndian, 0, number.get_mpz_t());
  return Bignum::FromByteArray(magnitude.data(), magnitude.size(), is_negative);
}

std::string text_of(bignum_t value) {
  duckdb::vector<std::uint8_t> magnitude;
  bool is_negative = false;
  Bignum::GetByteArray(magnitude, is_negative, value.data);
  mpz_class number;
  mpz_import(number.get_mpz_t(), magnitude.size(), kBigEndian, 1, kBigEndian, 0, magnitude.data());
  if (is_negative) {
    number = -number;
  }
  return number.get_str();
}

bool text_to_bignum(const CastCall& cast) {
  return convert_each<string_t, bignum_t>(cast, [&](string_t text) {
    return bignum_t(duckdb::StringVector::AddStringOrBlob(cast.result, bytes_of(text)));
  });
}

bool bignum_to_text(const CastCall& cast) {
  return convert_each<bignum_t, string_t>(
      cast, [&](bignum_t value) { return duckdb::StringVector::AddString(cast.result, text_of(value)); });
}

}  // namespace

void guard_bignum_text(duckdb::ExtensionLoader& catalog) {
  wrap_cast<text_to_bignum>(catalog, duckdb::LogicalType::VARCHAR, duckdb::LogicalType::BIGNUM);
  wrap_cast<bignum_to_text>(catalog, duckdb::LogicalType::BIGNUM, duckdb::LogicalType::VARCHAR);
}

}  // namespace merganser
