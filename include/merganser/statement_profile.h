// What one statement did: its stages, its joins' verdicts and each segment's load.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace merganser {

struct Profile;

class StatementProfile {
 public:
  explicit StatementProfile(std::shared_ptr<const Profile> profile);

  // From the statement's text to its last row.
  [[nodiscard]] double seconds() const;
  [[nodiscard]] std::string json() const;  // one line, with no line end
  [[nodiscard]] std::string text() const;  // as EXPLAIN ANALYZE prints it
  [[nodiscard]] std::string html() const;  // a self-contained page
  // One such page, with a section for each statement.
  [[nodiscard]] static std::string html(const std::vector<StatementProfile>& statements);

 private:
  std::shared_ptr<const Profile> profile_;
};

}  // namespace merganser
