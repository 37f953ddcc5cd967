#pragma once

#include <memory>
#include <type_traits>
#include <utility>

namespace bsp {

/// A non-owning reference to a callable. It is defined only for signatures that return `void`.
template <class Signature>
class FunctionRef;

/// A non-owning reference to a callable that returns nothing, for use as a parameter.
///
///     const auto twice = [](bsp::FunctionRef<void(int)> visit) { visit(0), visit(1); };
///     int sum = 0;
///     twice([&](int i) { sum += i; });
///
/// It neither copies the callable nor allocates, and is valid only while the callable lives. A
/// FunctionRef variable that is initialised from a temporary lambda therefore dangles.
template <class... Arguments>
class FunctionRef<void(Arguments...)> {
 public:
  /// Refers to a lambda, a function object or a function, without copying it.
  template <class Callable>
    requires(!std::is_same_v<std::remove_cvref_t<Callable>, FunctionRef> &&
             std::is_invocable_v<Callable&, Arguments...>)
  FunctionRef(Callable&& callable) {
    using Target = std::remove_reference_t<Callable>;
    if constexpr (std::is_function_v<Target>) {
      target_ = reinterpret_cast<void*>(&callable);
    } else {
      target_ = const_cast<void*>(static_cast<const void*>(std::addressof(callable)));
    }
    call_ = [](void* target, Arguments... arguments) {
      (*reinterpret_cast<Target*>(target))(std::forward<Arguments>(arguments)...);
    };
  }

  /// Calls the callable, and drops whatever that returns.
  void operator()(Arguments... arguments) const {
    call_(target_, std::forward<Arguments>(arguments)...);
  }

 private:
  void* target_;
  void (*call_)(void*, Arguments...);
};

}  // namespace bsp
