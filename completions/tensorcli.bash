# Install: cp tensorcli.bash ~/.local/share/bash-completion/completions/tensorcli
# Made by `python -m tensorcli.cli.completions completions`.
_tensorcli() {
    local typed=${COMP_WORDS[COMP_CWORD]} command="" flags words files line
    ((COMP_CWORD > 1)) && command=${COMP_WORDS[1]}
    case $command in
        eval) flags="--trace --no-data --echo --keep-going --strict --memory --export --json --ascii -h --help" words='' files=0 ;;
        run) flags="--keep-going --echo --step -i --interactive --trace --no-data --strict --symbols --memory --export --json --ascii --vi -h --help" words='' files=1 ;;
        check) flags="--diff --fix --unsafe-fixes --output-format --allow-incomplete --exclude --ignore --watch --annotate --keep-going --trace --no-data --strict --symbols --python --memory --export --json --ascii -h --help" words='' files=1 ;;
        debug) flags="--python -i --interactive --trace --export --json --ascii --vi -h --help" words='' files=1 ;;
        explain) flags="--export --json --ascii -h --help" words='$(tensorcli explain --complete 2>/dev/null)' files=0 ;;
        graph) flags="--input --runtime --strip-defaults -o --output --strict --export --json --ascii -h --help" words='' files=1 ;;
        demo) flags="--quiz --export --ascii --vi -h --help" words='broadcasting reshape indexing strides reductions einsum placeholders sparse-split batches casting convolution layers attention vmap' files=1 ;;
        ops) flags="--markdown --export --json --ascii -h --help" words='$(tensorcli ops --complete 2>/dev/null)' files=0 ;;
        lsp) flags="--stdio -h --help" words='' files=0 ;;
        *) flags="--vi --memory --ascii --version -h --help" words='eval run check debug explain graph demo ops lsp' files=0 ;;
    esac
    case ${COMP_WORDS[COMP_CWORD - 1]} in
        --export|--python|--runtime|-o|--output) words="" files=1 ;;
        --memory|--output-format|--exclude|--ignore|--input) words="" files=0 ;;
    esac
    [[ $typed == -* ]] && words=$flags files=0
    COMPREPLY=($(compgen -W "$words" -- "$typed"))
    if ((files)); then
        while IFS= read -r line; do COMPREPLY+=("$line"); done < <(compgen -f -- "$typed")
    fi
}
complete -o filenames -F _tensorcli tensorcli
