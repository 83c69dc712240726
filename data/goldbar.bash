# Bash completion for goldbar.  Commands, options, tables, columns and presets all come from the
# program itself.  Where nothing is offered, bash falls back to file names.
# shellcheck shell=bash

# Offers those of the lines on standard input that continue $cur, each after the prefix $1.
_goldbar_offer() {
    local word
    while IFS= read -r word; do
        [[ $1$word == "$cur"* ]] && COMPREPLY+=("$1$word")
    done
    return 0
}

# The names of the kind $1 (table, column or preset), for the table $2.
_goldbar_names() {
    "$program" list ${2:+"$2"} --format csv 2>/dev/null |
        sed -n -e "s/^$1,\"\([^\"]*\)\",.*/\1/p" -e "s/^$1,\([^,]*\),.*/\1/p"
}

# Offers values for the option $1 of the command $2 on the table $3.
_goldbar_value() {
    local words=()
    case $1/$2 in
        --group/* | --columns/*)
            _goldbar_offer "${cur%"${cur##*,}"}" < <(_goldbar_names column "$3") ;;
        --sort/*) _goldbar_offer "${cur%%[!-]*}" < <(_goldbar_names column "$3") ;;
        --max/*) _goldbar_offer "" < <(_goldbar_names column "$3") ;;
        --preset/*) _goldbar_offer "" < <(_goldbar_names preset "$3" | sed 's/[^[:alnum:],.-]/\\&/g') ;;
        --by/*) words=(function module) ;;
        --chart/*) words=(lines stacked bars flame) ;;
        --alive-at/* | --live-at/*) words=(end peak) ;;
        --format/export) words=(folded pprof sqlite) ;;
        --format/graph) words=(png svg pdf) ;;
        --format/report | --format/footprint) words=(text json html) ;;
        --format/info) words=(text json) ;;
        --format/*) words=(text csv json) ;;
    esac
    ((${#words[@]} == 0)) || _goldbar_offer "" < <(printf '%s\n' "${words[@]}")
}

_goldbar() {
    local program=${COMP_WORDS[0]} command=${COMP_WORDS[1]} cur=${COMP_WORDS[COMP_CWORD]}
    local help word option="" arguments=() table_at=1 i
    COMPREPLY=()

    if ((COMP_CWORD == 1)); then
        _goldbar_offer "" < <(LC_ALL=C "$program" --help |
            sed -n '/^Commands/,/^$/s/^  \([a-z][a-z]*\) .*/\1/p'; [[ $cur == -* ]] && printf '%s\n' --help --version)
        [[ -z $cur ]] || _goldbar_offer "" < <(compgen -f -- "$cur")
        return
    fi
    help=$(LC_ALL=C "$program" help "$command" 2>/dev/null) || return 0

    # Bash makes = and : words of their own; they continue an option's value.
    for ((i = 2; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == -- ]]; then
            return 0
        elif [[ $word == [=:] ]]; then
            option=${option:-continued}
        elif [[ -n $option ]]; then
            option=""
        elif [[ $word == -* ]]; then
            [[ $help =~ \ "$word"(,\ --[a-z-]+)?\ [^\ ] ]] && option=$word
        else
            arguments+=("$word")
        fi
    done

    [[ $command == diff ]] && table_at=2
    [[ $command == list ]] && table_at=0
    if [[ -n $option ]]; then
        [[ $cur == = ]] && cur=""
        _goldbar_value "$option" "$command" "${arguments[table_at]:-heap}"
    elif [[ $cur == -* ]]; then
        _goldbar_offer "" < <(sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p' <<<"$help")
    elif ((${#arguments[@]} == table_at)) && [[ ${help%%$'\n'*} == *TABLE* ]]; then
        _goldbar_offer "" < <(_goldbar_names table)
    fi
}

complete -o default -F _goldbar goldbar
