#pragma once

#include <string>
#include <vector>

#include "model/latency/report.h"

/// The words for a latency report's parts that every format for people shares.
namespace readlat::render {

/// One cell for each of `count` keys. One that an overflow row has given up reads "(other)", which
/// no name does, and a key without a value reads `missing`.
std::vector<std::string> key_cells(const model::RowId& id, size_t count, const char* missing = "-");

/// The same for people: beside a key that is kept, one that is given up reads "(other files)".
std::vector<std::string> key_words(const model::RowId& id, const std::vector<std::string>& by);

/// The last few frames of a value of the key "stack".
std::string short_stack(const std::string& key);

/// The cells of the keys `by`, with each stack shortened like that.
std::vector<std::string> with_short_stacks(std::vector<std::string> cells,
                                           const std::vector<std::string>& by);

/// A long C++ name without what is between its angle brackets.
std::string abridged(const std::string& frame);

/// "parse" for the target "./app:parse". Any other name is left as it is.
std::string without_file(const std::string& target);

/// "vfs_read (fentry)", or what it stands in for and why.
std::string target_title(const model::Target& target);

/// "p50 4.6us  p90 13us ... mean 7.1us".
std::string percentiles_line(const model::Histogram& histogram);

/// An edge between buckets, to three digits: "250ns", "512us", "1.02ms".
std::string format_edge(uint64_t ns);

/// "512B", "4.0KiB", "32MiB".
std::string format_bytes(double bytes);

constexpr const char* kPartialRowsLine =
    "a + after its calls marks a row that may lack some, which are in (other)";

/// A line for each thing that the report leaves out, beyond those in the ledger.
std::vector<std::string> omissions(const model::LatencyReport& report);

/// "1,045 entered: 1,043 recorded, 2 still running, 0 lost", and more where there is more to say.
std::string ledger_line(const model::Ledger& ledger, const char* lost = "lost");

/// "--where ret < 0 dropped 1,043 calls". It ends the ledger's line too.
std::string dropped_line(const model::Dropped& dropped);

}  // namespace readlat::render
