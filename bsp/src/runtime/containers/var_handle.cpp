#include <bsp/runtime/detail/var_handle.hpp>

#include "runtime/requests/pending_requests.hpp"

namespace bsp::detail {

VarHandle::VarHandle(World& world, const ElementType& type, ValueAccess value,
                     std::source_location location)
    : QueueHandle(world, ContainerKind::encoded_var, type, location) {
  container("making").value = value;
}

void VarHandle::put(int rank, const Encoding& value) {
  std::ignore = container_for_request(rank, "put");
  std::byte* message = send_encoded(rank, 1 + value.bytes.size(), value.payload_bytes);
  copy_bytes(store(message, EncodedVarRequest::put), value.bytes);
}

void VarHandle::put_to_all(const Encoding& value) {
  const int size = container_for_request(0, "broadcast").requests->channel().size();
  for (int rank = 0; rank < size; ++rank) put(rank, value);
}

void VarHandle::get(int rank, std::shared_ptr<FutureState> state, ValueAccess into) {
  const Container& var = container_for_request(rank, "get");
  std::vector<EncodedGet>& gets = var.requests->encoded_gets();
  std::byte* message = send_encoded(rank, 1 + sizeof(std::uint64_t), 0);
  store<std::uint64_t>(store(message, EncodedVarRequest::get), gets.size());
  gets.push_back({state, into});
  var.requests->add_future(std::move(state), var, rank);
}

}  // namespace bsp::detail
