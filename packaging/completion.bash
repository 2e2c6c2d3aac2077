# shellcheck shell=bash
# Completes commands, jobs, options and methods from the program's own help, and else file names.
_linewise() {
    local words=
    if ((COMP_CWORD == 1)); then
        words=$("$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')
    elif [[ $2 == -* ]]; then
        words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p')
    elif [[ $3 == --method ]]; then
        words=$("$1" train --help | sed -n '/^Methods:/,$p' | tr -d '\n' |
            sed "s/.*  ${COMP_WORDS[2]//[^a-z]/}  *//; s/, */,/g; s/ .*//; s/,/ /g")
    elif ((COMP_CWORD == 2)) && [[ $3 =~ ^(demo|simulate|train|tune)$ ]]; then
        words=$("$1" train --help | sed -n '/^Methods:/,$s/^  \([a-z]\+\) .*/\1/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _linewise linewise
