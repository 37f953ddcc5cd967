#pragma once

#include <memory>
#include <vector>

#include <bsp/runtime/detail/var_handle.hpp>

#include "core/buffer.hpp"

namespace bsp::detail {

class Container;
class Engine;

/// The Vars of one World whose values are not their bytes. Their puts and gets travel as messages.
/// Only the owner knows how long a get's reply is, so replies take an exchange of their own.
class EncodedVars {
 public:
  enum class Request : std::uint8_t { put, get };

  explicit EncodedVars(Engine& engine) : engine_(engine) {}

  /// Returns the number by which the reply names it.
  [[nodiscard]] std::uint64_t expect(const std::shared_ptr<FutureState>& state, ValueAccess into);
  [[nodiscard]] bool has_gets() const { return !gets_.empty(); }

  /// Once the messages have arrived, at the Vars that were `reached`. Collective if any rank has a
  /// get.
  void deliver(std::span<Container* const> reached, bool has_replies);

 private:
  struct Get {
    std::weak_ptr<FutureState> state;
    ValueAccess into;
    bool is_answered = false;
  };

  void serve(Container& var);
  void take(int owner, Bytes replies);

  Engine& engine_;
  std::vector<Get> gets_;
  std::vector<std::pair<int, Buffer>> replies_;
};

}  // namespace bsp::detail
