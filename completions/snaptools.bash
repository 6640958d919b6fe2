# shellcheck shell=bash
# Generated from the tools' option tables by `make completions`.

# Where nothing is offered, bash completes a file's name.
_snaptools() {
    local current=$2 previous=$3 words='' options kinds
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    case ${1##*/} in
    snap-cache) options='--list --clear --pad --cache --format --columns --no-header --output --help --version --describe' kinds='' ;;
    snap-events) options='--action --from --to --metric --device --stream --pool --min-size --max-size --grep --exclude --site --category --user-code --rules --step-mark --pad --cache --format --columns --no-header --output --help --version --describe' kinds='' ;;
    snap-export) options='--strip-paths --top --samples --device --stream --pool --min-size --max-size --grep --exclude --site --category --user-code --rules --step-mark --pad --cache --format --output --help --version --describe' kinds='' ;;
    snap-html) options='--align --rank-pattern --device --stream --pool --min-size --max-size --grep --exclude --site --category --user-code --rules --step-mark --pad --cache --output --help --version --describe' kinds='' ;;
    snap-peak) options='--metric --by --fail-above --budgets --label --device --stream --pool --min-size --max-size --grep --exclude --site --category --user-code --rules --step-mark --pad --cache --format --columns --no-header --output --help --version --describe' kinds='' ;;
    snap-replay) options='--device --pad --cache --format --output --help --version --describe' kinds='' ;;
    snap-slice) options='--from --to --at --metric --slices --max-events --device --stream --pool --min-size --max-size --grep --exclude --site --category --user-code --rules --step-mark --pad --cache --format --output --help --version --describe' kinds='' ;;
    snap-unpickle) options='--format --output --help --version --describe' kinds='' ;;
    esac
    case ${1##*/}:$previous in
    snap-cache:--format | snap-cache:-f | snap-events:--format | snap-events:-f) words='table tsv csv json jsonl binary text' ;;
    snap-cache:--columns | snap-cache:-c) words='key kind source bytes used' ;;
    snap-events:--action) words='alloc free_requested free_completed segment_alloc segment_free segment_map segment_unmap oom snapshot' ;;
    snap-events:--from | snap-events:--to | snap-slice:--from | snap-slice:--to | snap-slice:--at) words='peak peak:reserved start end oom' ;;
    snap-events:--metric | snap-events:-m | snap-peak:--metric | snap-peak:-m | snap-slice:--metric | snap-slice:-m) words='requested allocated active reserved' ;;
    snap-events:--pool | snap-export:--pool | snap-html:--pool | snap-peak:--pool | snap-slice:--pool) words='small large private' ;;
    snap-events:--columns | snap-events:-c) words='device event seconds action address size block_size stream pool requested allocated active reserved' ;;
    snap-export:--format | snap-export:-f) words='pickle json perfetto' ;;
    snap-html:--align) words='clock start step' ;;
    snap-peak:--by) words='step mark' ;;
    snap-peak:--format | snap-peak:-f) words='table tsv csv json jsonl' ;;
    snap-peak:--columns | snap-peak:-c) words='source device metric bytes event seconds quality margin opening span label' ;;
    snap-replay:--format | snap-replay:-f | snap-unpickle:--format | snap-unpickle:-f) words='binary text' ;;
    snap-slice:--format | snap-slice:-f) words='binary text pickle json' ;;
    *) if [[ $current == -* ]]; then words=$options; elif [[ $current && $COMP_CWORD == 1 ]]; then
        words=$kinds; fi ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _snaptools snap-cache snap-events snap-export snap-html snap-peak snap-replay snap-slice snap-unpickle
