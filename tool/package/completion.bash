# shellcheck shell=bash
# Completes the commands and flags of `resil`, which it takes from --help.
_resil() {
    local word=${COMP_WORDS[COMP_CWORD]} choices=
    if ((COMP_CWORD == 1)); then
        choices=$("$1" --help | sed -n '3,/^$/s/^  \([a-z-]*\) .*/\1/p')
    elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --recovery ]]; then
        choices='local global relaunch'
    elif [[ $word == -* ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help=all 2>/dev/null | sed -n 's/^  \(-[a-z-]*\).*/\1/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _resil resil
