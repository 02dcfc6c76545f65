// The errors that the library throws. Each message names its cause and is meant for the user.
#pragma once

#include <stdexcept>

namespace merganser {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A wrong option or setting given to Connection, or a wrong use of the API.
class UsageError : public Error {
 public:
  using Error::Error;
};

// A statement that does not parse, bind or evaluate.
class SqlError : public Error {
 public:
  using Error::Error;
};

// A file that cannot be read or written.
class IoError : public Error {
 public:
  using Error::Error;
};

class MemoryError : public Error {
 public:
  using Error::Error;
};

class InterruptedError : public Error {
 public:
  using Error::Error;
};

// A segment died, froze or cannot be reached. The connection is unusable from then on.
class ClusterError : public Error {
 public:
  using Error::Error;
};

}  // namespace merganser
