#pragma once

#include <memory>
#include <string>

#include <bsp/core/error.hpp>

#include "runtime/channel/channel.hpp"
#include "runtime/superstep/call.hpp"

namespace bsp::detail {

/// A copy of the Call that has started an exchange, which lasts until the wait.
class StartedCall : public CallReporter {
 public:
  StartedCall() = default;
  StartedCall(const StartedCall&) = delete;
  StartedCall& operator=(const StartedCall&) = delete;
  virtual ~StartedCall() = default;

  /// `signature` and `new_containers` are as in CallReport.
  void assign(const Call& call, std::uint32_t signature, std::string_view new_containers) {
    if (label_ != call.site.label) label_ = call.site.label;
    if (new_containers_ != new_containers) new_containers_ = new_containers;
    site_ = {label_, call.site.location};
    signature_ = signature;
    std::destroy_at(&call_);
    std::construct_at(&call_, Call{call.operation, site_, call.type, call.size_bytes, call.root,
                                   call.plan, call.is_recorded_as_sync});
  }

  [[nodiscard]] const Call& call() const { return call_; }
  [[nodiscard]] CallReport report() const final {
    return {signature_, call_.signature(),
            (is_split_ ? "a started " : "") + call_.description() +
                (is_unwound_ ? ", whose Pending an exception has destroyed" : ""),
            new_containers_};
  }
  void set_split(bool is_split) { is_split_ = is_split; }
  void set_unwound() { is_unwound_ = true; }
  /// The error for a Pending that is dropped on `channel`.
  [[nodiscard]] std::exception_ptr error_of_dropping(const Channel& channel) const {
    return std::make_exception_ptr(UsageError(channel.fault(
        "the Pending of " + report().call + " was destroyed or overwritten before its wait()")));
  }

 private:
  std::string label_;
  Site site_{std::source_location()};
  Call call_{"", site_};
  std::uint32_t signature_ = 0;
  std::string new_containers_;
  /// Cleared for the links' part in a blocking call.
  bool is_split_ = true;
  bool is_unwound_ = false;
};

}  // namespace bsp::detail
