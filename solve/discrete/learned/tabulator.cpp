#include "solve/discrete/learned/tabulator.h"

namespace jetspan::detail::learned {

Tabulator::Table& Tabulator::table_of(const RowBlock& block, const LearnedJets& jets) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = tables_.try_emplace(block.number);
  Table& table = entry->second;
  if (!is_new) return table;
  std::vector<int>& factors = table.block.factors;
  std::map<int, int> rows;  // In many dimensions, most of the jets' numbers are not read.
  for (Index j = 0; j < approximation_.term_count(); ++j) {
    if (approximation_.owners[j] == block.unknown)
      for (const std::vector<int>& product : jets.products_of(j)) {
        for (const int source : product) {
          if (rows.try_emplace(source, table.sources.size()).second) table.sources.push_back(source);
          factors.push_back(rows[source]);
        }
        factors.push_back(TabulatedColumns::end_of_product);
      }
    table.block.starts.push_back(static_cast<int>(factors.size()));
  }
  table.block.first_row = block.first;
  table.block.table = Matrix(std::ssize(table.sources), block.count);
  return table;
}

void Tabulator::add(const RowBlock& block, const LearnedJets& jets, Index first, Index count) {
  Table& table = table_of(block, jets);
  for (Index k = 0; k < std::ssize(table.sources); ++k)
    store_some(&table.block.table(k, first - block.first), jets.number(table.sources[k]), count);
}

TabulatedColumns Tabulator::finish() {
  TabulatedColumns columns{approximation_.term_count()};
  for (auto& [number, table] : tables_) columns.blocks.push_back(std::move(table.block));
  return columns;
}

}  // namespace jetspan::detail::learned
