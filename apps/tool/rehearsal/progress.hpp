#pragma once

#include <string>

namespace apps::tool {

/// Tells on standard error how a long rehearsal by processes is getting on: after 10 s, and then
/// less and less often.
class Progress {
 public:
  /// `expected_seconds` is 0 if there is no estimate.
  Progress(std::string trace_folder, int p, double expected_seconds)
      : trace_folder_(std::move(trace_folder)), p_(p), expected_seconds_(expected_seconds) {}

  void show(double seconds);

 private:
  std::string trace_folder_;
  int p_;
  double expected_seconds_;
  double next_seconds_ = 10;
};

}  // namespace apps::tool
