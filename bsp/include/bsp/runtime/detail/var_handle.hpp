#pragma once

#include <memory>

#include <bsp/runtime/detail/codec.hpp>
#include <bsp/runtime/detail/queue_handle.hpp>
#include <bsp/runtime/future.hpp>

namespace bsp::detail {

/// An object that compiled code can encode and replace.
struct ValueAccess {
  void* object;
  Encoding (*save)(const void* object);
  void (*load)(void* object, Bytes encoded);
};

/// For a `std::optional<T>`, since a T need not be assignable.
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

/// A Var whose value is not its bytes, without its type.
class VarHandle : public QueueHandle {
 public:
  VarHandle(World& world, const ElementType& type, ValueAccess value,
            std::source_location location);

  void put(int rank, const Encoding& value);
  void put_to_all(const Encoding& value);
  void get(int rank, std::shared_ptr<FutureState> state, ValueAccess into);
};

}  // namespace bsp::detail
