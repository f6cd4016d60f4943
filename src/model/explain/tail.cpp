#include "model/explain/tail.h"

namespace readlat::model {

std::optional<Tail> parse_tail_percentile(std::string_view text) {
  constexpr uint64_t kParts = 1'000'000;
  const bool has_fraction = text.size() > 4 && text.size() <= 8 && text[3] == '.';
  if (!text.starts_with('p') || (text.size() != 3 && !has_fraction)) return std::nullopt;
  // In whole millionths, so that p99 is exactly the default.
  uint64_t parts = 0;
  uint64_t place = kParts;
  for (size_t i = 1; i < text.size(); ++i) {
    if (i == 3) continue;
    if (text[i] < '0' || text[i] > '9') return std::nullopt;
    place /= 10;
    parts += static_cast<uint64_t>(text[i] - '0') * place;
  }
  if (parts < kParts / 2) return std::nullopt;
  return Tail{.share = static_cast<double>(kParts - parts) / kParts};
}

}  // namespace readlat::model
