// Measures the work that one thread does alone. More cores would not shorten it, so it limits how a stage scales.
//
// All of a thread's processor time counts as serial, except while a SharedWork object lives on that thread.
#pragma once

namespace merganser {

// The serial time of the calling thread since its last call of this function.
double take_serial_seconds();

// Marks work in which the segment's other threads take part. Such objects may nest.
class SharedWork {
 public:
  SharedWork();
  SharedWork(const SharedWork&) = delete;
  SharedWork& operator=(const SharedWork&) = delete;
  SharedWork(SharedWork&&) = delete;
  SharedWork& operator=(SharedWork&&) = delete;
  ~SharedWork();

 private:
  double start_;
  double shared_before_;
};

}  // namespace merganser
