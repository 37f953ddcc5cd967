#include "particles/particle_exchange.hpp"

#include "collectives/transfer.hpp"

namespace bsp::detail {

ParticleExchange::ParticleExchange(World& world, const DomainBlocks& domain, ParticleTable& table,
                                   const Site& site)
    : GhostExchange(world, "set of Particles"),
      table_(table),
      selection_(domain),
      ghosts_(selection_.neighbours().size()) {
  std::vector<int> ranks;
  for (const auto& near : selection_.neighbours()) ranks.push_back(near.rank);
  connect_in_superstep(std::move(ranks), {"particle plan", site}, domain.description());
}

void ParticleExchange::start_building(const Site& site) {
  selection_.select(table_);
  begin(Form::build, table_.carried(), site);
}

void ParticleExchange::start(ParticleTable::Columns columns, const Site& site,
                             const Accumulator& accumulator, std::shared_ptr<void> op) {
  accumulator_ = accumulator;
  op_ = std::move(op);
  begin(accumulator.apply != nullptr ? Form::reverse : Form::fill, std::move(columns), site);
}

std::uint32_t ParticleExchange::signature_of(const ParticleTable::Columns& columns, Form form) {
  Signature contents;
  for (const auto& column : columns) contents.add(column->name).add(column->type->signature);
  return (4 * contents.value()) + static_cast<std::uint32_t>(form);
}

void ParticleExchange::begin(Form form, ParticleTable::Columns columns, const Site& site) {
  form_ = form;
  columns_ = std::move(columns);
  row_bytes_ = row_bytes_of(columns_);
  signature_ = signature_of(columns_, form);
  start_round(
      call_for(form == Form::reverse, columns_.size() == 1 ? columns_[0]->type : nullptr, site));
}

std::size_t ParticleExchange::sent_bytes(std::size_t place) const {
  return (form_ == Form::reverse ? ghosts_[place].count : neighbour(place).lent.size()) *
         row_bytes_;
}

std::size_t ParticleExchange::received_bytes(std::size_t place) const {
  if (form_ == Form::build) return Links::any_size;
  return (form_ == Form::reverse ? neighbour(place).lent.size() : ghosts_[place].count) *
         row_bytes_;
}

void ParticleExchange::shift_to_images(std::size_t place, std::byte* positions) const {
  const std::size_t width = table_.positions()->width();
  for (const std::size_t index : neighbour(place).images) {
    const auto& [shift, rows] = selection_.image(index);
    const std::size_t size_bytes = rows.size() * width;
    for (std::size_t axis = 0; axis < shift.size(); ++axis) {
      const double distance = shift[axis];
      if (distance == 0) continue;
      for (std::size_t at = axis * sizeof(double); at < size_bytes; at += width)
        store(positions + at, load<double>(positions + at) + distance);
    }
    positions += size_bytes;
  }
}

void ParticleExchange::pack(std::size_t place, std::byte* to) const {
  for (const auto& column : columns_) {
    if (form_ == Form::reverse) {
      to = copy_bytes(to, ghosts_in(*column, place));
      continue;
    }
    neighbour(place).lent_list.gather(to, column->bytes.data(), column->width());
    if (column == table_.positions()) shift_to_images(place, to);
    to += neighbour(place).lent.size() * column->width();
  }
}

std::byte* ParticleExchange::room(std::size_t place) const {
  return form_ == Form::fill && columns_.size() == 1 ? ghosts_in(*columns_[0], place).data()
                                                     : nullptr;
}

void ParticleExchange::unpack(std::size_t place, Bytes from) {
  if (form_ == Form::reverse) {
    accumulator_.apply(accumulator_.op, columns_[0]->bytes.data(), neighbour(place).lent,
                       from.data());
    return;
  }
  if (form_ == Form::build) {
    const GhostRows rows = ghosts_[place] = {table_.row_count(), from.size() / row_bytes_};
    table_.resize(table_.owned_count(), rows.first + rows.count - table_.owned_count());
  }
  ByteReader reader(from);
  for (const auto& column : columns_) {
    const MutableBytes ghosts = ghosts_in(*column, place);
    copy_unless_in_place(ghosts.data(), reader.take(ghosts.size()));
  }
}

void ParticleExchange::finish() {
  has_plan_ = true;
  columns_.clear();
  op_.reset();
}

void ParticleExchange::mark_ghosts() {
  if (form_ != Form::fill) return;
  for (const auto& column : columns_) {
    std::ranges::fill(MutableBytes(column->bytes).subspan(column->owned_count * column->width()),
                      unarrived_byte);
  }
}

std::optional<std::string> ParticleExchange::written_ghost() {
  if (form_ != Form::fill) return std::nullopt;
  for (const auto& column : columns_) {
    for (std::size_t at = column->owned_count * column->width(); at < column->bytes.size(); ++at) {
      if (column->bytes[at] != unarrived_byte) return std::to_string(at / column->width());
    }
  }
  return std::nullopt;
}

}  // namespace bsp::detail
