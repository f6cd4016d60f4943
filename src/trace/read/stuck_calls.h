#pragma once

#include <map>
#include <optional>

#include "trace/read/delays.h"
#include "trace/read/earlier_calls.h"
#include "trace/read/slots.h"

namespace readlat::trace {

/// For `top`: finds the calls that are being held up now.
class StuckCalls {
 public:
  /// Make it once the probes count. Both have to outlive this.
  StuckCalls(const Request& request, const LoadedRun& run, DelayReader& delays);

  std::optional<std::string> notice() const { return earlier_.notice(); }

  /// Fills in `running`. A call that began before the run is in no histogram, and when it is over
  /// this adds the time that it was seen to lose to its row.
  void add_to(model::LatencyReport& report, uint64_t now_ns);

 private:
  /// A copy of what the programs know of one call.
  struct Sighting {
    uint64_t owner = 0;
    unsigned site = 0;
    unsigned cpu = 0;
    uint64_t start_ns = 0;
    task_keys task{};
    delay lost{};
    /// It is in that wait now.
    bool is_waiting = false;
  };

  /// By a call's owner and start.
  using Holders = std::map<std::pair<uint64_t, uint64_t>, std::optional<model::Holder>>;

  std::vector<Sighting> look(uint64_t now_ns) const;
  void read_delay(const Slot& slot, const frame& call, uint64_t now_ns, Sighting& seen) const;
  std::optional<model::Call> describe(Sighting seen, uint64_t now_ns);
  model::Call with_key(EarlierCall earlier);

  LoadedRun run_;
  DelayReader& delays_;
  EarlierCalls earlier_;
  Holders holders_;
};

}  // namespace readlat::trace
