#pragma once

#include "gpu/ghosts/row_copy.hpp"

namespace bsp::detail {

/// The rows that a rank lends, or its ghosts, with the messages that hold them. The buffer has
/// those of the other ranks one after the other, so that one copy moves them all.
class ExchangeSide {
 public:
  ExchangeSide(gpu::Device& device, std::optional<std::size_t> own_place)
      : rows(RowArray::local(device, 0)),
        own_place_(own_place),
        parts_on_device_(gpu::Array<MessagePart>::local(device, 0)) {}

  /// Says how many of the rows belong to each partner, in their order.
  void set_counts(std::span<const std::size_t> counts) {
    parts_.clear();
    count_ = remote_count_ = 0;
    for (const std::size_t count : counts) {
      const bool is_own = parts_.size() == own_place_;
      parts_.push_back({count_, count, is_own ? 0 : remote_count_});
      count_ += count;
      remote_count_ += is_own ? 0 : count;
    }
    assign(parts_on_device_, parts_);
  }

  [[nodiscard]] std::span<const MessagePart> parts() const { return parts_; }
  [[nodiscard]] std::size_t count() const { return count_; }
  /// Without those that the rank sends to itself.
  [[nodiscard]] std::size_t remote_count() const { return remote_count_; }
  [[nodiscard]] RowList list() const {
    return {count_,        rows.size() > 0 ? device_address(rows) : nullptr,
            first_row,     device_address(parts_on_device_),
            parts_.size(), own_place_.value_or(parts_.size())};
  }

  /// If it is empty, the rows are consecutive from `first_row` on.
  RowArray rows;
  std::size_t first_row = 0;
  /// The messages, and their copy on the host.
  GrowingBlock on_device;
  GrowingBlock on_host;

 private:
  std::optional<std::size_t> own_place_;
  std::vector<MessagePart> parts_;
  gpu::Array<MessagePart> parts_on_device_;
  std::size_t count_ = 0;
  std::size_t remote_count_ = 0;
};

}  // namespace bsp::detail
