#include "server/auth/users.h"

#include <algorithm>
#include <array>
#include <format>
#include <nlohmann/json.hpp>

#include "base/folder_lock.h"
#include "base/scratch_folder.h"
#include "duckdb/common/types/value.hpp"
#include "merganser/error.h"

namespace merganser::server {
namespace {

using UsersByName = std::map<std::string, User>;

constexpr int kUsersVersion = 1;
constexpr std::size_t kMaxUsersFileBytes = std::size_t{16} << 20;
constexpr std::size_t kMaxUserNameBytes = 63;
constexpr auto kRoleNames = std::to_array<std::string_view>({"reader", "writer", "admin"});

// The file has no checksum, so that an admin can edit it. No error quotes it, as it holds verifiers.
UsersByName read_users(const Path& path) {
  const auto refuse = [&](std::string_view cause) {
    return UsageError(std::format("Cannot use \"{}\" as the users file: {}", path.string(), cause));
  };
  UsersByName users;
  try {
    const auto content = nlohmann::json::parse(OpenFile(path, OpenFile::Mode::kRead).read(kMaxUsersFileBytes));
    if (content.at("version") != kUsersVersion) {
      throw refuse("it is of another version");
    }
    for (const auto& [name, user] : content.at("users").items()) {
      const auto* role = std::ranges::find(kRoleNames, user.at("role").get<std::string>());
      const std::optional<Verifier> verifier = Verifier::parse(user.at("verifier"));
      if (role == kRoleNames.end() || !verifier) {
        throw refuse(std::format("the role or the verifier of \"{}\" is not valid", name));
      }
      users[name] = {.role = static_cast<Role>(role - kRoleNames.begin()), .verifier = *verifier};
    }
  } catch (const nlohmann::json::exception&) {
    throw refuse("it is not the JSON that --add-user writes");
  } catch (const IoError& error) {
    throw UsageError(error.what());
  }
  return users;
}

void write_users(const UsersByName& users, const Path& path) {
  nlohmann::json content{{"version", kUsersVersion}};
  for (const auto& [name, user] : users) {
    content["users"][name] = {{"role", kRoleNames.at(static_cast<std::size_t>(user.role))},
                              {"verifier", user.verifier.text()}};
  }
  // Nobody else can enter the scratch folder, so nobody can open the file before its mode is set.
  const ScratchFolder scratch(path.parent_path(), std::filesystem::perms::owner_all);
  const Path written = scratch.path() / "users";
  write_synced(written, content.dump(1) + '\n');
  std::filesystem::permissions(written, std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
  rename_path(written, path);
  sync_folder(path.parent_path());
}

}  // namespace

Users::Users(const ServerOptions& options) {
  if (!options.users_file.empty()) {
    file_ = std::filesystem::absolute(options.users_file);
    static_cast<void>(read_users(file_));
    return;
  }
  if (options.password.value_or("").empty()) {
    random_password_ = to_base64(random_bytes(18));
    std::ranges::replace_if(*random_password_, [](char c) { return c == '+' || c == '/'; }, 'x');  // for URLs
  }
  without_file_[kDefaultUser] = {
      .role = Role::kAdmin,
      .verifier = Verifier::of_password(random_password_ ? *random_password_ : options.password.value_or(""))};
}

User Users::find(const std::string& name) const {
  const UsersByName users = file_.empty() ? without_file_ : read_users(file_);
  const auto found = users.find(name);
  return found != users.end() ? found->second : User{.verifier = Verifier::for_unknown_user(name, secret_)};
}

}  // namespace merganser::server

namespace merganser {

void add_user(const std::string& users_file, const std::string& name, Role role, const std::string& password) {
  if (name.empty() || name.size() > server::kMaxUserNameBytes || !duckdb::Value::StringIsValid(name) ||
      std::ranges::any_of(name, [](unsigned char c) { return c < ' '; })) {
    throw UsageError(std::format("A user's name has from 1 to {} bytes of UTF-8, and no control character",
                                 server::kMaxUserNameBytes));
  }
  if (password.empty()) {
    throw UsageError("The password is empty");
  }
  const Path path = std::filesystem::weakly_canonical(std::filesystem::absolute(users_file));
  const std::optional<FolderLock> lock = FolderLock::if_present(path.parent_path());
  if (!lock) {
    throw UsageError(std::format("The folder of \"{}\" does not exist", users_file));
  }
  server::UsersByName users =
      path_exists(path) && size_of_file(path) > 0 ? server::read_users(path) : server::UsersByName();
  users[name] = {.role = role, .verifier = server::Verifier::of_password(password)};
  server::write_users(users, path);
}

}  // namespace merganser
