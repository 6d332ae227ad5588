#include "report/table.hpp"

#include <algorithm>

namespace cupack::report {

Table::Table(base::Strings headings, std::size_t left_aligned) : left_aligned_(left_aligned) {
  add(std::move(headings));
}

void Table::add(base::Strings cells) {
  for (auto& cell : cells) {
    cell = base::printable(cell);
  }
  rows_.push_back(std::move(cells));
}

std::string Table::text() const {
  // A longer cell pushes the rest of its own row along, and no other.
  constexpr std::size_t widest = 60;
  std::vector<std::size_t> widths(rows_[0].size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; row.size() > 1 && i < row.size(); ++i) {
      widths.at(i) = std::max(widths.at(i), row[i].size() <= widest ? row[i].size() : 0);
    }
  }
  std::string out;
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - std::min(widths[i], row[i].size()), ' ');
      line += i < left_aligned_ ? row[i] + padding : padding + row[i];
      line += "  ";
    }
    out.append(line, 0, line.find_last_not_of(' ') + 1);
    out += '\n';
  }
  return out;
}

} // namespace cupack::report
