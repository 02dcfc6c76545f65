// Joins two tables on three segments, and shows how the rows moved.
#include <cstdint>
#include <exception>
#include <iostream>

#include "merganser/merganser.h"

int main() try {
  merganser::Connection connection({.segments = 3, .settings = {{"adaptive_join", "on"}}});
  merganser::Result result = connection.query(
      "SELECT count(*) FROM range(1000000) a(i) JOIN range(?) b(j) ON i % 1000 = j", {std::int64_t{10}});
  while (const auto batch = result.next()) {
    std::cout << batch->text(0, 0).value_or("NULL") << " rows match\n";
  }
  std::cout << connection.last_profile()->text();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
