#include <cstdlib>

#include "render/json/line.h"
#include "render/profile.h"

namespace readlat::render {
namespace {

Json stack_key_json(const model::Profile& profile, const model::Stack& stack) {
  Json key = Json::object();
  for (size_t i = 0; i < profile.keys.size(); ++i) {
    const auto& name = profile.keys[i];
    const bool number = name == "pid" || name == "tid" || name == "cpu";
    key[name] = number ? Json(std::strtoll(stack.key[i].c_str(), nullptr, 10)) : Json(stack.key[i]);
  }
  return key;
}

/// The object's text without its closing brace, so that more members can follow.
std::string opening_of(const Json& object) {
  auto text = json_line(object);
  text.resize(text.size() - 2);
  return text;
}

std::string text_of(const Json& value) {
  auto text = json_line(value);
  text.pop_back();
  return text;
}

/// `names` has each frame's function as JSON. A name may stand in millions of rows.
void append_row(std::string& text, const model::Profile& profile, const model::StackRow& row,
                const std::vector<std::string>& names) {
  text += opening_of({{"comm", row.stack.comm},
                      {"key", stack_key_json(profile, row.stack)},
                      {"count", row.amount.count},
                      {"weight", row.amount.weight}});
  text += R"(,"frames":[)";
  for (const uint32_t& index : row.stack.frames) {
    if (&index != row.stack.frames.data()) text += ',';
    text += names[index];
  }
  Json rest{{"truncated", row.stack.truncated}, {"locations", row.stack.frames}};
  if (!row.offsets.empty())
    rest["offsets"] = {{"first", row.offsets.first}, {"last", row.offsets.last}};
  text += "]," + text_of(rest).substr(1);
}

Json location_json(const model::Frame& frame) {
  const bool has_line = !frame.source.empty();
  return {{"function", frame.function},
          {"file", frame.file},
          {"kernel", frame.kernel},
          {"source", has_line ? Json(frame.source) : Json()},
          {"line", has_line ? Json(frame.line) : Json()}};
}

Json during_json(const model::During& during, const model::SampleLedger& ledger) {
  Json targets = Json::array();
  for (const auto& target : during.targets) {
    targets.push_back({{"target", target.name},
                       {"backend", target.backend},
                       {"substitute_for", or_null(target.substitute_for)},
                       {"substitute_reason", or_null(target.substitute_reason)}});
  }
  return {{"targets", std::move(targets)},
          {"slower_than_ns", during.slower_than_ns},
          {"undecided",
           {{"running", ledger.undecided_running},
            {"unmatched", ledger.undecided_unmatched},
            {"no_room", ledger.undecided_no_room}}},
          {"calls", ledger.calls},
          {"calls_lost", ledger.calls_lost},
          {"calls_skipped", ledger.calls_skipped},
          {"unmatched_returns", ledger.calls_unseen},
          {"kernel_missed", or_null(ledger.probes_missed)},
          {"unprobed_processes", ledger.unprobed_processes}};
}

}  // namespace

void profile_json(const model::Profile& profile, const Sink& sink) {
  const auto& sampling = profile.sampling;
  Json object = json_header("samples", profile.info);
  object["event"] = sampling.event;
  object["substitute_for"] = or_null(sampling.substitute_for);
  object["unit"] = sampling.unit;
  object["period"] = or_null(sampling.period);
  object["frequency"] = or_null(sampling.frequency);
  object["precise_ip"] = or_null(sampling.precision);
  object["unwind"] = sampling.unwind;
  object["user_only"] = sampling.user_only;
  object["samples"] = model::total_of(profile).count;
  object["lost"] = profile.ledger.lost;
  object["filtered"] = profile.ledger.filtered;
  object["truncated"] = model::count_truncated(profile);
  object["throttles"] = profile.ledger.throttles;
  object["throttled_ns"] = profile.ledger.throttled_ns;
  object["lost_records"] = profile.ledger.lost_records;
  if (profile.ledger.enabled_ns != 0) {
    object["enabled_ns"] = profile.ledger.enabled_ns;
    object["running_ns"] = profile.ledger.running_ns;
  }
  if (sampling.during) object["during"] = during_json(*sampling.during, profile.ledger);
  object["keys"] = profile.keys;

  std::vector<std::string> names;
  names.reserve(profile.frames.size());
  for (const auto& frame : profile.frames) names.push_back(text_of(frame.function));
  std::string text = opening_of(object) + R"(,"rows":[)";
  for (const auto& row : profile.rows) {
    if (&row != profile.rows.data()) text += ',';
    append_row(text, profile, row, names);
    drain_if_long(text, sink);
  }
  text += R"(],"locations":[)";
  for (const auto& frame : profile.frames) {
    if (&frame != profile.frames.data()) text += ',';
    text += text_of(location_json(frame));
    drain_if_long(text, sink);
  }
  sink(text + "]}\n");
}

}  // namespace readlat::render
