#include <fmt/format.h>

#include "checkpoint/items/item.hpp"
#include "grid/strided_box.hpp"

namespace bsp::detail {
namespace {

std::vector<std::size_t> extents_of(const Distribution& distribution) {
  std::vector<std::size_t> extents;
  extents.reserve(distribution.dimensions());
  for (std::size_t axis = 0; axis < distribution.dimensions(); ++axis)
    extents.push_back(distribution.axis(axis).size());
  return extents;
}

class DistributedItem final : public CheckpointItem {
 public:
  DistributedItem(World& world, std::string name, DistributedAccess access)
      : world_(world), name_(std::move(name)), access_(std::move(access)) {}

  [[nodiscard]] std::vector<StoredArray> arrays(const Site& site) const override {
    const Distribution distribution = access_.distribution();
    const StoredArray array{name_, extents_of(distribution), access_.format};
    const std::size_t expected = local_size_in(world_, distribution);
    if (const std::size_t count = access_.bytes().size() / array.element_bytes();
        count != expected) {
      team_of(world_).throw_usage(
          fmt::format("\"{}\" has {} elements, but its distribution gives this rank {}", name_,
                      count, expected),
          &site);
    }
    require_agreement(world_, distribution);
    return {array};
  }
  void save(ArrayIo& io, std::span<StoredArray> arrays) const override {
    const Bytes values = access_.bytes();
    const std::size_t width = arrays[0].element_bytes();
    io.write(arrays[0], access_.distribution(), [&](std::size_t first, MutableBytes to) {
      copy_bytes(to.data(), values.subspan(first * width, to.size()));
    });
  }
  void restore(ArrayIo& io, std::span<const StoredArray> arrays) const override {
    const MutableBytes values = access_.bytes();
    const std::size_t width = arrays[0].element_bytes();
    io.read(arrays[0], access_.distribution(),
            [&](std::size_t first, Bytes from) { copy_bytes(&values[first * width], from); });
  }

 private:
  World& world_;
  std::string name_;
  DistributedAccess access_;
};

class FieldItem final : public CheckpointItem {
 public:
  FieldItem(World& world, std::string name, NumberFormat format, FieldGetter field)
      : world_(world),
        name_(std::move(name)),
        format_(std::move(format)),
        field_(std::move(field)) {}

  [[nodiscard]] std::vector<StoredArray> arrays(const Site& site) const override {
    require_field_of(world_, field_(false), site);
    require_agreement(world_, distribution());
    return {{name_, extents_of(distribution()), format_, StoredArray::Length::fixed,
             StoredArray::Role::field}};
  }
  void save(ArrayIo& io, std::span<StoredArray> arrays) const override {
    const StridedBox points = owned(false);
    io.write(arrays[0], distribution(),
             [&](std::size_t first, MutableBytes to) { points.pack_range(first, to); });
  }
  void restore(ArrayIo& io, std::span<const StoredArray> arrays) const override {
    const StridedBox points = owned(true);
    io.read(arrays[0], distribution(),
            [&](std::size_t first, Bytes from) { points.unpack_range(first, from); });
  }

 private:
  [[nodiscard]] Distribution distribution() const { return field_(false).layout->distribution(); }
  [[nodiscard]] StridedBox owned(bool is_written) const {
    const FieldData field = field_(is_written);
    return StridedBox(field).part(field.layout->owned(field.layout->rank));
  }

  World& world_;
  std::string name_;
  NumberFormat format_;
  FieldGetter field_;
};

}  // namespace

ItemPointer distributed_item(World& world, std::string name, DistributedAccess access) {
  return std::make_unique<DistributedItem>(world, std::move(name), std::move(access));
}

ItemPointer field_item(World& world, std::string name, NumberFormat format, FieldGetter field) {
  return std::make_unique<FieldItem>(world, std::move(name), std::move(format), std::move(field));
}

}  // namespace bsp::detail
