# shellcheck shell=bash
# Completion for bash. galley itself supplies the words.

_galley() {
  local word lines words=() begun=${COMP_WORDS[COMP_CWORD]}
  # Bash makes three words of --mode=plan, which is the same as --mode plan.
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [ "$word" = = ] || words+=("$word")
  done
  COMPREPLY=()
  if ! lines=$("${1/#\~/$HOME}" __complete "${words[@]}" "${begun#=}" 2>/dev/null); then
    compopt -o default
  elif [ -n "$lines" ]; then
    while IFS=$'\t' read -r word _; do COMPREPLY+=("$word"); done <<<"$lines"
  fi
}

complete -F _galley galley
