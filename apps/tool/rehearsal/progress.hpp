#pragma once

#include <string>

namespace apps::tool {

/// Tells on standard error how a long rehearsal by processes is getting on: after 10 s, and then
/// less and less often.
class Progress {
 public:
  Progress(std::string trace_folder, int p) : trace_folder_(std::move(trace_folder)), p_(p) {}

  void show(double seconds);

 private:
  std::string trace_folder_;
  int p_;
  double next_seconds_ = 10;
};

}  // namespace apps::tool
