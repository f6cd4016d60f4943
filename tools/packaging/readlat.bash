# Completion of readlat for bash.
# shellcheck shell=bash

# COMMAND|NAMES|KIND|CHOICES|DESCRIPTION, from readlat's --help-all.
_readlat_table() {
  cat <<'TABLE'
@GENERATED@
TABLE
}

# _readlat_offer PREFIX WORD offers the lines of its input that start with WORD. Symbols come from
# anywhere, so they stay away from `compgen -W`, which would expand them.
_readlat_offer() {
  mapfile -t COMPREPLY < <(prefix=$1 word=$2 awk '
    substr($0, 1, length(ENVIRON["word"])) == ENVIRON["word"] && /^[-A-Za-z0-9_.\/]+$/ {
      print ENVIRON["prefix"] $0
    }')
}

_readlat_files() {
  compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen "$1" -- "$2")
}

# _readlat_value PROGRAM KIND CHOICES WORD
_readlat_value() {
  local last=${4##*,}
  local before=${4%"$last"}
  case $2 in
    files) _readlat_files -f "$4" ;;
    folders) _readlat_files -d "$4" ;;
    choices) _readlat_offer "$before" "$last" <<<"${3// /$'\n'}" ;;
    pids) _readlat_offer "$before" "$last" < <(compgen -G '/proc/[0-9]*' | cut -d/ -f3) ;;
    events)
      _readlat_offer "$before" "$last" < <("$1" list events "$last*" 2>/dev/null | awk 'NR > 1 {print $1}')
      ;;
    funcs | syscalls | tracepoints)
      _readlat_offer "$before" "$last" < <("$1" list "$2" "$last*" 2>/dev/null)
      ;;
  esac
}

_readlat() {
  local program=$1 word=$2 previous=$3 command=readlat i
  local owner names kind choices options=() commands=()
  COMPREPLY=()
  for ((i = 1; i < COMP_CWORD; i++)); do
    [ "${COMP_WORDS[i]}" = -- ] || continue
    if declare -F _command_offset >/dev/null; then
      _command_offset $((i + 1))
    elif ((i + 1 == COMP_CWORD)); then
      _readlat_files -c "$word"
    else
      _readlat_files -f "$word"
    fi
    return
  done

  # Bash splits --format=json into three words.
  if [ "$previous" = = ]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
  if ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} != -* ]]; then command=${COMP_WORDS[1]}; fi
  if ((COMP_CWORD > 2)) && [[ $command == list && ${COMP_WORDS[2]} =~ ^(usdt|events|args)$ ]]; then
    command="list ${COMP_WORDS[2]}"
  fi

  while IFS='|' read -r owner names kind choices _; do
    if [ "$kind" = command ]; then commands+=("$names"); fi
    [ "$owner" = "$command" ] || continue
    options+=("${names// /$'\n'}")
    if [[ $kind != flag && " $names " == *" $previous "* ]]; then
      _readlat_value "$program" "$kind" "$choices" "$word"
      return
    fi
  done < <(_readlat_table)

  if ((COMP_CWORD == 1)); then options+=(--version); fi
  if [[ $word == -* ]]; then
    _readlat_offer "" "$word" < <(printf '%s\n' "${options[@]}")
  elif ((COMP_CWORD == 1)); then
    _readlat_value "$program" choices "${commands[*]}" "$word"
  elif [ "$previous" = list ]; then
    _readlat_value "$program" choices "funcs syscalls tracepoints usdt events args" "$word"
  elif [ "$command" = "list args" ]; then
    _readlat_value "$program" funcs "" "$word"
  elif [ "$command" = "list usdt" ]; then
    _readlat_files -f "$word"
  elif [[ $command == list* ]]; then
    _readlat_value "$program" "${COMP_WORDS[2]}" "" "$word"
  elif [[ $command == report || $command == diff ]]; then
    _readlat_files -f "$word"
  fi
}

complete -F _readlat readlat
