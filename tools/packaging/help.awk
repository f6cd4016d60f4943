# Reads the commands' help, each after a line "@ NAME". A second file defines what to do with it:
# on_command(summary), on_usage(text), on_group(title), on_option(names, value, text), on_text(line).

# The help is wrapped, so a summary or an option is complete only at the line after it.
option_names != "" && /^   / { sub(/^ +/, ""); option_text = join(option_text, $0); next }
option_names != "" { on_option(option_names, option_value, option_text); option_names = "" }
END { if (option_names != "") on_option(option_names, option_value, option_text) }

function join(start, more) { return start == "" ? more : start " " more }

/^@ / { command = substr($0, 3); place = "summary"; about = ""; next }
place == "summary" && $0 != "" { about = join(about, $0); next }
place == "summary" { on_command(about); place = "options"; next }
/^Usage: / { on_usage(substr($0, 8)); next }

# A line that ends in a colon is a group's title only if an option follows it.
title != "" && /^  -/ { on_group(title); title = "" }
title != "" { on_text(title ":"); title = ""; place = "footer" }
place == "options" && /^[^ ].*:$/ { title = substr($0, 1, length($0) - 1); next }

# Two spaces or more come before a description.
place == "options" && /^  -/ {
  option_names = $1
  option_value = $0 ~ /^  [^ ]+ [^ ]/ ? $2 : ""
  option_text = $0
  sub(/^  [^ ]+( [^ ]+)? */, "", option_text)
  next
}

/^[^ ]/ { place = "footer" }
place == "footer" { on_text($0) }
