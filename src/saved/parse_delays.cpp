#include "model/merge.h"
#include "saved/parse.h"

namespace readlat::saved {

model::Delays parse_delays(const Field& row) {
  model::Delays delays{.lost_ns = row["lost_ns"].count(INT64_MAX)};
  uint64_t all_ns = 0;
  for (const auto& cause : row.optional_items("causes")) {
    model::DelayTime time{.longest_ns = cause["longest_ns"].count()};
    const auto times = exactly(time.ns.size(), cause["ns_by_length"]);
    for (size_t i = 0; i < times.size(); ++i)
      model::add_exactly(all_ns, time.ns.at(i) = times[i].count());
    const model::DelayCause id{parse_wait(cause["wait"]), cause.optional_text("file"),
                               cause.optional_integer("pid")};
    delays.causes[id].merge(time);
  }
  return delays;
}

}  // namespace readlat::saved
