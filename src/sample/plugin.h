#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "sample/frames.h"
#include "sample/plan.h"
#include "sample/plugin_file.h"
#include "sample/tasks.h"

namespace readlat::sample {

/// Runs a plug-in that was written for `perf script --dlfilter`, and answers its callbacks.
///
/// The plug-in sees what it would after `perf record -g -d --sample-cpu`, with these differences:
/// - `time` is CLOCK_MONOTONIC, and `id` and `stream_id` are filled in.
/// - resolve_addr() and resolve_address() also name the variables of a .bss, whose `addr` is then
///   the address in the process.
/// - insn(), srcline() and object_code() give nothing for the kernel or for generated code.
/// - Of a function's aliases, `sym` is the exported one.
class Plugin {
 public:
  /// The sample that the plug-in is asked about.
  struct Subject {
    const RawSample& sample;
    const Task& task;
    const Place& place;
    /// --sym or --dso will drop it.
    bool filtered;
  };

  /// Calls the plug-in's start().
  Plugin(PluginFile file, std::vector<std::string> arguments, const Plan& plan, Frames& frames);
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;
  ~Plugin();

  /// These throw on a negative result.
  bool keeps_early(const Subject& subject) {
    return ask(file_.filter_early, "filter_event_early", subject);
  }
  bool keeps(const Subject& subject) { return ask(file_.filter, "filter_event", subject); }
  void stop();

 private:
  static dlfilter_callbacks callbacks();

  bool ask(PluginFile::Filter filter, const char* name, const Subject& subject);
  void check(int result, const char* entry) const;

  const dlfilter_location* locate_ip();
  const dlfilter_location* locate_data();
  int32_t locate(uint64_t address, dlfilter_location* location);
  const uint8_t* instruction(uint32_t* length);
  const char* source_line(uint32_t* line);
  int32_t read_code(uint64_t address, void* buffer, uint32_t length) const;

  Place place_of(uint64_t address) const;
  dlfilter_location describe(const Place& place);
  /// Of code or data.
  dlfilter_location describe(uint64_t address);
  void describe_file(const std::string& path, const symbols::ElfFile* file,
                     dlfilter_location& location);
  const char* lasting_name(std::string_view symbol);
  /// Plug-ins keep these pointers from one sample to the next, as perf lets them.
  const char* lasting(std::string text) { return texts_.insert(std::move(text)).first->c_str(); }

  PluginFile file_;
  std::vector<std::string> arguments_;
  std::vector<char*> argument_pointers_;
  std::string event_;
  perf_event_attr attr_;
  bool resolves_data_;
  Frames& frames_;
  std::string kernel_build_id_;
  void* state_ = nullptr;
  bool running_ = false;
  /// Null outside the two filter calls.
  const Subject* subject_ = nullptr;
  dlfilter_location ip_location_{};
  dlfilter_location data_location_{};
  std::vector<uint8_t> instruction_;
  std::set<std::string> texts_;
  std::map<std::string, const char*, std::less<>> demangled_;
};

}  // namespace readlat::sample
