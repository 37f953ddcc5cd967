#pragma once

#include <memory>

#include <bsp/runtime/detail/codec.hpp>
#include <bsp/runtime/detail/queue_handle.hpp>
#include <bsp/runtime/future.hpp>

namespace bsp::detail {

/// A type-erased reference to an object, with functions that serialize it and that replace it.
struct ValueAccess {
  void* object;
  Encoding (*save)(const void* object);
  void (*load)(void* object, Bytes encoded);
};

/// Refers to `value`. It is an optional so that `load` can replace a T that is not assignable.
template <class T>
[[nodiscard]] ValueAccess access_to(std::optional<T>& value) {
  using Holder = std::optional<T>;
  return {&value,
          [](const void* object) {
            const Holder& holder = *static_cast<const Holder*>(object);
            return holder ? encoding_of(*holder) : Encoding();
          },
          [](void* object, Bytes encoded) {
            Decoder decoder(encoded);
            static_cast<Holder*>(object)->emplace(decode<T>(decoder));
          }};
}

/// The type-erased implementation of a Var that must be serialized. Its puts and gets are sent as
/// messages.
class VarHandle : public QueueHandle {
 public:
  VarHandle(World& world, const ElementType& type, ValueAccess value,
            std::source_location location);

  void put(int rank, const Encoding& value);
  void put_to_all(const Encoding& value);
  void get(int rank, std::shared_ptr<FutureState> state, ValueAccess into);
};

}  // namespace bsp::detail
