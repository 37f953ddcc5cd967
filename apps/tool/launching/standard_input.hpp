#pragma once

#include <sys/types.h>

// Each run of a rehearsal has to read the same standard input, as in `lmp < in.lj`.

namespace apps::tool {

/// All of the tool's standard input once more, from where it stood at the start.
class RepeatedInput {
 public:
  RepeatedInput();
  RepeatedInput(const RepeatedInput&) = delete;
  RepeatedInput& operator=(const RepeatedInput&) = delete;
  ~RepeatedInput();

  /// Negative for a terminal or a device, which cannot be repeated.
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  void repeat_stream();

  int descriptor_ = -1;
  /// The process that feeds a stream in, if there is one.
  pid_t feeder_ = 0;
};

}  // namespace apps::tool
