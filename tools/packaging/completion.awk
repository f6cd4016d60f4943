# The table that both completions read; see help.awk. Each line is
#   COMMAND|NAMES|KIND|CHOICES|DESCRIPTION
# where KIND is what the option takes. The kind "command" has a command of readlat in NAMES.

function on_command(summary) {
  if (command != "readlat" && command !~ / /) print "|" command "|command||" summary
}
function on_usage(text) {}
function on_group(title) {}
function on_text(line) {}

# The words of "a, b or c", at the start of a description or after a colon.
function choices_in(text) {
  if (!match(text, /(^|: )[a-z0-9]+(, [a-z0-9]+)* or [a-z0-9]+/)) return ""
  text = substr(text, RSTART, RLENGTH)
  sub(/^: /, "", text)
  gsub(/, | or /, " ", text)
  return text
}

function kind_of(names, value) {
  if (value == "") return "flag"
  if (names ~ /--(func|during)$/) return "funcs"
  if (names ~ /--syscall$/) return "syscalls"
  if (names ~ /--span$/) return "tracepoints"
  if (value ~ /^EVENT/) return "events"
  if (value ~ /^FILE/) return "files"
  if (value ~ /^(DIR|PATH)$/) return "folders"
  if (value ~ /^PID/) return "pids"
  return value ~ /^(FORMAT|HOW|RULE|SCALE|NAME|KEY|TYPE)/ ? "choices" : "text"
}

function on_option(names, value, text,    kind, choices) {
  kind = kind_of(names, value)
  choices = kind == "choices" ? choices_in(text) : ""
  # The keys of a saved run are the tracer's, which comes first.
  if (names == "--by" && command == "readlat") keys = choices
  if (names == "--by" && choices == "") choices = keys
  gsub(/,/, " ", names)
  print command "|" names "|" kind "|" choices "|" text
}
