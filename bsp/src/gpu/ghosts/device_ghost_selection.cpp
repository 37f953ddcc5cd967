#include "gpu/ghosts/device_ghost_selection.hpp"

namespace bsp::detail {

DeviceGhostSelection::DeviceGhostSelection(gpu::Device device, const GhostSelection& selection)
    : device_(std::move(device)),
      limits_(gpu::Array<double>::local(device_, 0)),
      keys_of_images_(RowArray::local(device_, 0)),
      shifts_of_keys_(gpu::Array<std::array<double, 3>>::local(device_, 0)),
      keys_of_lent_(RowArray::local(device_, 0)),
      starts_of_keys_(RowArray::local(device_, 0)) {
  std::vector<std::size_t> keys(selection.image_count());
  std::vector<std::array<double, 3>> shifts;
  for (const GhostSelection::Neighbour& neighbour : selection.neighbours()) {
    for (const std::size_t image : neighbour.images) {
      keys[image] = shifts.size();
      shifts.push_back(selection.image(image).shift);
    }
    key_ends_.push_back(shifts.size());
  }
  std::vector<double> limits;
  for (const auto& [reach, below, above] : selection.axes()) {
    limits.insert(limits.end(), below.begin(), below.end());
    limits.insert(limits.end(), above.begin(), above.end());
  }
  assign(keys_of_images_, keys);
  assign(shifts_of_keys_, shifts);
  assign(limits_, limits);

  images_.keys = device_address(keys_of_images_);
  images_.key_count = shifts.size();
  const double* next = device_address(limits_);
  for (std::size_t at = 0; const auto& [reach, below, above] : selection.axes()) {
    images_.axes.at(at++) = {reach, static_cast<int>(below.size()), static_cast<int>(above.size()),
                             next};
    next += below.size() + above.size();
  }
}

void DeviceGhostSelection::select(const OwnedPositions& positions, ExchangeSide& lent,
                                  RowArray& scratch) {
  list_lent_rows(device_, positions, images_, keys_of_lent_, lent.rows, scratch, starts_of_keys_);
  const std::span<const std::size_t> starts = starts_of_keys_.host_read();
  std::vector<std::size_t> counts;
  counts.reserve(key_ends_.size());
  for (std::size_t first = 0; const std::size_t end : key_ends_)
    counts.push_back(starts[end] - starts[std::exchange(first, end)]);
  lent.set_counts(counts);
}

void DeviceGhostSelection::shift(const DeviceElements& positions,
                                 DeviceExchange::Round& round) const {
  round.shifted = &positions.memory();
  round.images = device_address(keys_of_lent_);
  round.shifts = device_address(shifts_of_keys_);
}

}  // namespace bsp::detail
