#pragma once

#include "render/words/changes.h"

/// Why two runs differ, in words. Every format uses the same ones.
namespace readlat::render {

struct Reason {
  std::string title;
  std::vector<Passage> passages;
};

/// "on the CPU in parse > scan", "in lookup, blocked on the lock L, held by flusher".
std::string cause_label(const model::TimeCause& cause);

/// Which calls changed, and then why.
std::string shift_sentences(const model::Shift& shift);

/// For the first `most` diagnoses that found a change. If none did, one Reason says so.
std::vector<Reason> reasons_of(const model::Comparison& comparison, size_t most);

/// How the event changed as a whole, and in which function most.
std::string profile_sentences(const model::ProfileChange& change);

/// Those sentences, and the `most` functions that changed most by self and by total.
Reason profile_reason(const model::ProfileChange& change, size_t most);

}  // namespace readlat::render
