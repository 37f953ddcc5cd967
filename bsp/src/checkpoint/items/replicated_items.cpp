#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/collectives/broadcast.hpp>

#include "checkpoint/items/item.hpp"

namespace bsp::detail {
namespace {

StoredArray replicated_array(const std::string& name, const NumberFormat& format, bool is_list,
                             std::size_t size_bytes) {
  StoredArray array{name, {}, format};
  if (!is_list) return array;
  array.extents = {size_bytes / array.element_bytes()};
  array.length = StoredArray::Length::any;
  return array;
}

void write_from_rank_0(ArrayIo& io, StoredArray& array, Bytes value) {
  if (io.world().rank() != 0) return;
  io.write_range(array, 0, array.element_count(), [&](std::size_t first, MutableBytes to) {
    copy_bytes(to.data(), value.subspan(first * array.element_bytes(), to.size()));
  });
}

void read_whole(ArrayIo& io, const StoredArray& array, MutableBytes value) {
  io.file().read(array.offset, value);
  io.file().pause();
}

class ReplicatedItem final : public CheckpointItem {
 public:
  ReplicatedItem(std::string name, ReplicatedAccess access)
      : name_(std::move(name)), access_(std::move(access)) {}

  [[nodiscard]] std::vector<StoredArray> arrays(const Site& /*site*/) const override {
    return {replicated_array(name_, access_.format, access_.is_list, value().size())};
  }
  [[nodiscard]] std::uint64_t replicated_hash() const override {
    return access_.is_comparable ? std::hash<std::string_view>()(as_text(value())) : value().size();
  }
  void save(ArrayIo& io, std::span<StoredArray> arrays) const override {
    write_from_rank_0(io, arrays[0], value());
  }
  void restore(ArrayIo& io, std::span<const StoredArray> arrays) const override {
    const MutableBytes bytes = access_.bytes(arrays[0].element_count());
    if (io.world().rank() == 0) read_whole(io, arrays[0], bytes);
    bsp::broadcast(io.world(), bytes, 0, "deal out");
  }

 private:
  [[nodiscard]] Bytes value() const { return access_.bytes(std::nullopt); }

  std::string name_;
  ReplicatedAccess access_;
};

class SettingItem final : public CheckpointItem {
 public:
  SettingItem(std::string name, NumberFormat format, Bytes value)
      : name_(std::move(name)), format_(std::move(format)), value_(value.begin(), value.end()) {}

  [[nodiscard]] std::vector<StoredArray> arrays(const Site& /*site*/) const override {
    return {replicated_array(name_, format_, format_ == NumberFormat{}, value_.size())};
  }
  [[nodiscard]] std::uint64_t replicated_hash() const override {
    return std::hash<std::string_view>()(as_text(value_));
  }
  [[nodiscard]] std::string difference(ArrayIo& io,
                                       std::span<const StoredArray> arrays) const override {
    std::vector<std::byte> stored(arrays[0].size_bytes());
    read_whole(io, arrays[0], stored);
    if (stored == value_) return "";
    return fmt::format("is of another problem: its \"{}\" is {}, but this run's is {}", name_,
                       text_of(stored), text_of(value_));
  }
  void save(ArrayIo& io, std::span<StoredArray> arrays) const override {
    write_from_rank_0(io, arrays[0], value_);
  }
  void restore(ArrayIo& /*io*/, std::span<const StoredArray> /*arrays*/) const override {}

 private:
  [[nodiscard]] std::string text_of(Bytes value) const {
    constexpr std::size_t longest_text = 200;
    if (format_ == NumberFormat{})
      return fmt::format("{:?}", as_text(value).substr(0, longest_text));
    std::vector<std::string> numbers;
    for (ByteReader reader(value); !reader.done();) {
      numbers.push_back(format_.kind == NumberFormat::Kind::real
                            ? fmt::to_string(reader.read<double>())
                            : fmt::to_string(reader.read<std::int64_t>()));
    }
    return fmt::to_string(fmt::join(numbers, ", "));
  }

  std::string name_;
  NumberFormat format_;
  std::vector<std::byte> value_;
};

}  // namespace

ItemPointer replicated_item(std::string name, ReplicatedAccess access) {
  return std::make_unique<ReplicatedItem>(std::move(name), std::move(access));
}

ItemPointer setting_item(std::string name, NumberFormat format, Bytes value) {
  return std::make_unique<SettingItem>(std::move(name), std::move(format), value);
}

}  // namespace bsp::detail
