#pragma once

#include "distribution/ghost_exchange.hpp"
#include "particles/ghost_selection.hpp"

namespace bsp::detail {

/// Makes the ghosts of a ParticleTable, and moves their values. A message has one column after the
/// other, and the ghosts from one neighbour are consecutive rows.
class ParticleExchange final : public GhostExchange {
 public:
  enum class Form : std::uint8_t { build, fill, reverse };

  /// Collective. `table` must outlive it.
  ParticleExchange(World& world, const DomainBlocks& domain, ParticleTable& table,
                   const Site& site);

  [[nodiscard]] const GhostSelection& selection() const { return selection_; }
  [[nodiscard]] static std::uint32_t signature_of(const ParticleTable::Columns& columns, Form form);

  [[nodiscard]] bool is_under_way() const { return !columns_.empty(); }
  [[nodiscard]] bool has_plan() const { return has_plan_; }
  void drop_plan() { has_plan_ = false; }

  /// Starts to make ghosts, in a table that has none.
  void start_building(const Site& site);
  /// Starts an exchange of one or more `columns` by the plan. See ParticlesHandle::start.
  void start(ParticleTable::Columns columns, const Site& site, const Accumulator& accumulator,
             std::shared_ptr<void> op);

 private:
  struct GhostRows {
    std::size_t first = 0;
    std::size_t count = 0;
  };

  void begin(Form form, ParticleTable::Columns columns, const Site& site);
  [[nodiscard]] const GhostSelection::Neighbour& neighbour(std::size_t place) const {
    return selection_.neighbours()[place];
  }
  [[nodiscard]] MutableBytes ghosts_in(ParticleColumn& column, std::size_t place) const {
    return MutableBytes(column.bytes)
        .subspan(ghosts_[place].first * column.width(), ghosts_[place].count * column.width());
  }
  void shift_to_images(std::size_t place, std::byte* positions) const;

  [[nodiscard]] std::uint32_t signature() const override { return signature_; }
  [[nodiscard]] std::size_t sent_bytes(std::size_t place) const override;
  [[nodiscard]] std::size_t received_bytes(std::size_t place) const override;
  void pack(std::size_t place, std::byte* to) const override;
  void unpack(std::size_t place, Bytes from) override;
  [[nodiscard]] std::byte* room(std::size_t place) const override;
  void finish() override;
  void mark_ghosts() override;
  [[nodiscard]] std::optional<std::string> written_ghost() override;

  ParticleTable& table_;
  GhostSelection selection_;
  /// For each neighbour.
  std::vector<GhostRows> ghosts_;
  bool has_plan_ = false;

  Form form_ = Form::fill;
  ParticleTable::Columns columns_;
  std::size_t row_bytes_ = 0;
  std::uint32_t signature_ = 0;
  Accumulator accumulator_;
  std::shared_ptr<void> op_;
};

}  // namespace bsp::detail
