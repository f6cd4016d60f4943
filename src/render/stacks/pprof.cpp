// The field numbers are those of pprof's profile.proto.

#include <array>
#include <map>
#include <new>
#include <protozero/pbf_writer.hpp>

#include "render/profile.h"
#include "render/stacks/gzip.h"

namespace readlat::render {
namespace {

using protozero::pbf_writer;

enum ProfileField : protozero::pbf_tag_type {
  kSampleType = 1,
  kSample = 2,
  kMapping = 3,
  kLocation = 4,
  kFunction = 5,
  kStringTable = 6,
  kTimeNanos = 9,
  kDurationNanos = 10,
  kPeriodType = 11,
  kPeriod = 12,
  kComment = 13,
};

class PprofWriter {
 public:
  explicit PprofWriter(const model::Profile& profile) : profile_(profile) { text(""); }

  std::string write() && {
    const auto& sampling = profile_.sampling;
    // pprof compares only profiles of equal types, so the label of a substitute is in the comment.
    const auto& event = sampling.event;
    const char* unit = sampling.unit == "ns" ? "nanoseconds" : "count";
    const bool counts_calls = profile_.ledger_of_calls && !profile_.explained_calls;
    add_value_type(kSampleType, counts_calls ? "calls" : "samples", "count");
    add_value_type(kSampleType, event, unit);
    add_value_type(kPeriodType, event, unit);
    out_.add_uint64(kPeriod, sampling.period.value_or(0));
    out_.add_int64(kTimeNanos, profile_.info.start_ms * 1'000'000);
    out_.add_int64(kDurationNanos, static_cast<int64_t>(profile_.info.seconds * 1e9));
    out_.add_uint64(kComment, text(profile_heading(profile_)));
    out_.add_uint64(kComment, text(profile_ledger(profile_)));

    // pprof takes the first mapping for the program.
    for (const auto& frame : profile_.frames) {
      if (frame.file.starts_with('/') && frame.file.find(".so") == std::string::npos)
        mapping(frame);
    }
    for (const auto& frame : profile_.frames) add_location(frame);
    add_location({.function = model::kTruncatedFrame, .file = model::kUnknownFrame});
    for (const auto& row : profile_.rows) add_sample(row);
    for (const auto* string : table_) out_.add_string(kStringTable, *string);
    return std::move(data_);
  }

 private:
  uint64_t text(const std::string& string) {
    const auto [entry, added] = strings_.try_emplace(string, strings_.size());
    if (added) table_.push_back(&entry->first);
    return entry->second;
  }

  void add_value_type(ProfileField field, const std::string& type, const std::string& unit) {
    enum { kType = 1, kUnit = 2 };
    pbf_writer message(out_, field);
    message.add_uint64(kType, text(type));
    message.add_uint64(kUnit, text(unit));
  }

  uint64_t mapping(const model::Frame& frame) {
    enum { kId = 1, kFileName = 5, kHasFunctions = 7 };
    const auto [entry, added] = mappings_.try_emplace(frame.file, mappings_.size() + 1);
    if (added) {
      pbf_writer message(out_, kMapping);
      message.add_uint64(kId, entry->second);
      message.add_uint64(kFileName, text(frame.file));
      message.add_bool(kHasFunctions, true);  // Or pprof would look for the file, to name frames.
    }
    return entry->second;
  }

  uint64_t function(const model::Frame& frame) {
    enum { kId = 1, kName = 2, kFileName = 4 };
    const std::pair key(text(frame.function), text(frame.source));
    const auto [entry, added] = functions_.try_emplace(key, functions_.size() + 1);
    if (added) {
      pbf_writer message(out_, kFunction);
      message.add_uint64(kId, entry->second);
      message.add_uint64(kName, key.first);
      message.add_uint64(kFileName, key.second);
    }
    return entry->second;
  }

  void add_location(const model::Frame& frame) {
    enum { kId = 1, kMappingId = 2, kLine = 4 };
    enum { kFunctionId = 1, kLineNumber = 2 };
    const uint64_t mapping_id = mapping(frame);
    const uint64_t function_id = function(frame);
    pbf_writer message(out_, kLocation);
    message.add_uint64(kId, ++locations_);
    message.add_uint64(kMappingId, mapping_id);
    pbf_writer line(message, kLine);
    line.add_uint64(kFunctionId, function_id);
    line.add_uint64(kLineNumber, frame.line);
  }

  void add_sample(const model::StackRow& row) {
    enum { kLocationIds = 1, kValues = 2, kLabel = 3 };
    enum { kKey = 1, kString = 2 };
    std::vector<uint64_t> ids(row.stack.frames.begin(), row.stack.frames.end());
    for (uint64_t& id : ids) ++id;
    if (row.stack.truncated) ids.push_back(locations_);
    const std::array values{row.amount.count, row.amount.weight};
    std::map<std::string, std::string> labels;
    if (!profile_.explained_calls) labels["comm"] = row.stack.comm;
    for (size_t i = 0; i < profile_.keys.size(); ++i) labels[profile_.keys[i]] = row.stack.key[i];

    pbf_writer message(out_, kSample);
    message.add_packed_uint64(kLocationIds, ids.begin(), ids.end());
    message.add_packed_uint64(kValues, values.begin(), values.end());
    for (const auto& [key, value] : labels) {
      pbf_writer label(message, kLabel);
      label.add_uint64(kKey, text(key));
      label.add_uint64(kString, text(value));
    }
  }

  const model::Profile& profile_;
  std::string data_;
  pbf_writer out_{data_};
  std::map<std::string, uint64_t> strings_;
  std::vector<const std::string*> table_;
  std::map<std::string, uint64_t> mappings_;
  std::map<std::pair<uint64_t, uint64_t>, uint64_t> functions_;
  uint64_t locations_ = 0;
};

}  // namespace

std::string profile_pprof(const model::Profile& profile) {
  return gzip(PprofWriter(profile).write());
}

}  // namespace readlat::render
