#pragma once

#include "base/process.h"
#include "parser.h"

/// The subcommands. Each takes the arguments after its name, and returns the exit status.
namespace readlat::cli {

int trace_command(const Arguments& arguments, const Inherited& inherited);
int top_command(const Arguments& arguments, const Inherited& inherited);
int stat_command(const Arguments& arguments, const Inherited& inherited);
int sample_command(const Arguments& arguments, const Inherited& inherited);
int doctor_command(const Arguments& arguments, const Inherited& inherited);
int list_command(const Arguments& arguments, const Inherited& inherited);
int report_command(const Arguments& arguments, const Inherited& inherited);
int diff_command(const Arguments& arguments, const Inherited& inherited);
int serve_command(const Arguments& arguments, const Inherited& inherited);

/// `readlat list usdt`, `readlat list args` and `readlat list events`.
int list_usdt_command(const Arguments& arguments, const Inherited& inherited);
int list_args_command(const Arguments& arguments, const Inherited& inherited);
int list_events_command(const Arguments& arguments, const Inherited& inherited);

}  // namespace readlat::cli
