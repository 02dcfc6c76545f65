#include "server/auth/scram.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <unicode/unistr.h>
#include <unicode/usprep.h>

#include <format>
#include <regex>

#include "duckdb/common/types/blob.hpp"
#include "merganser/error.h"
#include "server/wire/pg_error.h"

namespace merganser::server {
namespace {

constexpr std::size_t kKeyBytes = 32;
constexpr std::size_t kSaltBytes = 16;
constexpr std::size_t kNonceBytes = 18;

void require_of_openssl(bool has_worked) {
  if (!has_worked) {
    throw Error("OpenSSL has failed");
  }
}

std::optional<std::string> from_base64(const std::string& text) {
  try {
    return duckdb::Blob::FromBase64(duckdb::string_t(text));
  } catch (const duckdb::Exception&) {
    return std::nullopt;
  }
}

std::string sha256(const std::string& bytes) {
  std::string digest(kKeyBytes, '\0');
  require_of_openssl(EVP_Digest(bytes.data(), bytes.size(), duckdb::data_ptr_cast(digest.data()), nullptr, EVP_sha256(),
                                nullptr) == 1);
  return digest;
}

std::string hmac(const std::string& key, const std::string& bytes) {
  std::string digest(kKeyBytes, '\0');
  require_of_openssl(EVP_Q_mac(nullptr, "HMAC", nullptr, "SHA256", nullptr, key.data(), key.size(),
                               duckdb::const_data_ptr_cast(bytes.data()), bytes.size(),
                               duckdb::data_ptr_cast(digest.data()), digest.size(), nullptr) != nullptr);
  return digest;
}

// Clients put a password in the normal form of RFC 4013 if it has one, and otherwise use its bytes.
std::string normalized(const std::string& password) {
  constexpr int kMostGrowth = 18;
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUStringPrepProfilePointer profile(usprep_openByType(USPREP_RFC4013_SASLPREP, &status));
  const icu::UnicodeString given = icu::UnicodeString::fromUTF8(password);
  std::u16string prepared(static_cast<std::size_t>(given.length()) * kMostGrowth, u'\0');
  const int length = usprep_prepare(profile.getAlias(), given.getBuffer(), given.length(), prepared.data(),
                                    static_cast<int>(prepared.size()), USPREP_DEFAULT, nullptr, &status);
  std::string result;
  return U_FAILURE(status) != 0 || length == 0 ? password
                                               : icu::UnicodeString(prepared.data(), length).toUTF8String(result);
}

[[noreturn]] void refuse_scram_message() {
  throw PgError(kProtocolViolation, "The client's SCRAM message is malformed");
}

}  // namespace

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  require_of_openssl(RAND_bytes(duckdb::data_ptr_cast(bytes.data()), static_cast<int>(count)) == 1);
  return bytes;
}

std::string to_base64(std::string_view bytes) {
  return duckdb::Blob::ToBase64(duckdb::string_t(bytes.data(), static_cast<std::uint32_t>(bytes.size())));
}

Verifier Verifier::of_password(const std::string& password) {
  Verifier verifier{.salt = random_bytes(kSaltBytes)};
  const std::string prepared = normalized(password);
  std::string salted(kKeyBytes, '\0');
  require_of_openssl(PKCS5_PBKDF2_HMAC(prepared.data(), static_cast<int>(prepared.size()),
                                       duckdb::const_data_ptr_cast(verifier.salt.data()), kSaltBytes,
                                       verifier.iterations, EVP_sha256(), kKeyBytes,
                                       duckdb::data_ptr_cast(salted.data())) == 1);
  verifier.stored_key = sha256(hmac(salted, "Client Key"));
  verifier.server_key = hmac(salted, "Server Key");
  return verifier;
}

Verifier Verifier::for_unknown_user(const std::string& name, const std::string& server_secret) {
  return {.salt = hmac(server_secret, name).substr(0, kSaltBytes),
          .stored_key = random_bytes(kKeyBytes),
          .server_key = random_bytes(kKeyBytes)};
}

std::optional<Verifier> Verifier::parse(const std::string& text) {
  static const std::regex kForm(R"(SCRAM-SHA-256\$([1-9]\d{0,8}):([^$]{1,200})\$([^:]{44}):(.{44}))");
  std::smatch parts;
  if (!std::regex_match(text, parts, kForm)) {
    return std::nullopt;
  }
  const Verifier verifier{.iterations = std::stoi(parts[1]),
                          .salt = from_base64(parts[2]).value_or(""),
                          .stored_key = from_base64(parts[3]).value_or(""),
                          .server_key = from_base64(parts[4]).value_or("")};
  const bool is_whole =
      !verifier.salt.empty() && verifier.stored_key.size() == kKeyBytes && verifier.server_key.size() == kKeyBytes;
  return is_whole ? std::optional(verifier) : std::nullopt;
}

std::string Verifier::text() const {
  return std::format("{}${}:{}${}:{}", kScramMechanism, iterations, to_base64(salt), to_base64(stored_key),
                     to_base64(server_key));
}

// The message is "n,,n=<name>,r=<nonce>". A "y" for the first "n" says that the client could have bound the channel.
std::string ScramExchange::answer_first(std::string_view message) {
  const std::size_t nonce_start = message.find(",r=");
  if ((!message.starts_with("n,,n=") && !message.starts_with("y,,n=")) || nonce_start == std::string_view::npos) {
    refuse_scram_message();
  }
  std::string_view client_nonce = message.substr(nonce_start + 3);
  client_nonce = client_nonce.substr(0, client_nonce.find(','));
  const std::string nonce = std::string(client_nonce) + to_base64(random_bytes(kNonceBytes));
  std::string answer = std::format("r={},s={},i={}", nonce, to_base64(verifier_.salt), verifier_.iterations);
  expected_start_ = std::format("c={},r={},", to_base64(message.substr(0, 3)), nonce);
  transcript_ = std::format("{},{},", message.substr(3), answer);
  return answer;
}

std::optional<std::string> ScramExchange::answer_final(std::string_view message) const {
  const std::size_t proof_start = message.rfind(",p=");
  if (!message.starts_with(expected_start_) || proof_start == std::string_view::npos) {
    refuse_scram_message();
  }
  std::string client_key = from_base64(std::string(message.substr(proof_start + 3))).value_or("");
  if (client_key.size() != kKeyBytes) {
    refuse_scram_message();
  }
  const std::string transcript = transcript_ + std::string(message.substr(0, proof_start));
  std::ranges::transform(client_key, hmac(verifier_.stored_key, transcript), client_key.begin(), std::bit_xor<char>());
  if (CRYPTO_memcmp(sha256(client_key).data(), verifier_.stored_key.data(), kKeyBytes) != 0) {
    return std::nullopt;
  }
  return "v=" + to_base64(hmac(verifier_.server_key, transcript));
}

}  // namespace merganser::server
