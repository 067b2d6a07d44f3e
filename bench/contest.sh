# shellcheck shell=bash
# Sourced by compare and nwchem: their common options, and how contestants take turns on two ranks.
top=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/..
weft='' two_hosts=false mpis=() under='' rounds=5 seconds=120 keep=''
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

fail() {
    echo "${0##*/}: $*" >&2
    exit 2
}

usage() {
    sed -n '2,/^[^#]/s/^# //p' "$0"
    cat <<END
Options:
  --weft PREFIX    where Weft is installed (default: that of weft-run on the PATH)
  --two-hosts      ranks on two test hosts joined by TCP (needs root); otherwise on this host
  --mpi 'MPICC [VARIABLE=VALUE...]'   a contestant; repeat it (default: the installed MPIs, and
                   Open MPI with its osc ucx)
  --under MPICC    the MPI that hosts Weft (default: the first contestant's)
  --rounds N       turns for each contestant ($rounds); the slowest is dropped, the rest averaged
  --seconds S      the time limit for one turn ($seconds)
  --keep FOLDER    keep the result files there
END
    exit
}

# Leaves what follows -- in the array `arguments`.
take_options() {
    while (($#)); do
        case $1 in
        --weft | --mpi | --under | --rounds | --seconds | --keep) (($# > 1)) || fail "$1 needs a value" ;;&
        --weft) weft=$2/bin/weft-run && shift ;;
        --mpi) mpis+=("$2") && shift ;;
        --under) under=$2 && shift ;;
        --rounds) rounds=$2 && shift ;;
        --seconds) seconds=$2 && shift ;;
        --keep) keep=$2 && shift ;;
        --two-hosts) two_hosts=true ;;
        -h | --help) usage ;;
        --) shift && break ;;
        *) fail "$1 is not an option; see --help" ;;
        esac
        shift
    done
    # shellcheck disable=SC2034 # for the caller
    arguments=("$@")
    [[ $rounds$seconds =~ ^[0-9]+$ && $rounds -gt 0 ]] || fail "--rounds and --seconds take whole numbers"
    weft=$(command -v "${weft:-weft-run}") || fail "found no weft-run; say where it is with --weft PREFIX"
    weft=$(realpath "$weft")
    if ((${#mpis[@]} == 0)); then
        ! command -v mpicc.openmpi >/dev/null || mpis+=(mpicc.openmpi 'mpicc.openmpi OMPI_MCA_osc=ucx')
        ! command -v mpicc.mpich >/dev/null || mpis+=(mpicc.mpich)
        ((${#mpis[@]})) || mpis=(mpicc)
    fi
    under=${under:-${mpis[0]%% *}}
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    results=$(realpath -m "${keep:-$work}")
    mkdir -p "$results"
}

# beside MPICC NAME: that MPI's program, as mpirun.mpich is beside mpicc.mpich.
beside() {
    local compiler
    compiler=$(command -v "$1") || fail "found no compiler $1"
    echo "${compiler%/*}/$(basename "$compiler" | sed "s/mpicc/$2/")"
}

# launch ARG...: runs a program as the contestant whose turn it is.
launch() (
    mpirun=$(beside "${contestant[0]}" mpirun)
    version=$("$mpirun" --version 2>&1)
    # Open MPI otherwise uses UCX only on InfiniBand.
    [[ ${contestant[*]} != *osc=ucx* ]] ||
        export OMPI_MCA_opal_common_ucx_tls=any OMPI_MCA_opal_common_ucx_devices=any
    if $two_hosts; then
        export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp UCX_TLS=tcp,self
        # Open MPI 4's RMA for plain TCP, which Debian switches off.
        [[ $version != *") 4."* || $name == weft ]] || export OMPI_MCA_osc=pt2pt
        [[ $version == *HYDRA* ]] && place=(-hosts 'h1,h2') || place=(--host 'h1,h2')
        within=("$top/tests/support/hosts" --pin 2)
    else
        # shellcheck source=tests/support/loopback.sh
        . "$top/tests/support/loopback.sh"
        [[ $version == *") 4."* ]] || unset OMPI_MCA_oob_tcp_if_include
        place=(--bind-to core) within=()
    fi
    for variable in "${contestant[@]:1}"; do
        export "${variable?}"
    done
    [ "$name" != weft ] || set -- "$weft" "$@"
    "${within[@]}" timeout --kill-after 5 "$seconds" "$mpirun" "${place[@]}" -n 2 "$@" </dev/null
)

# contest TURN: calls TURN FILE for each contestant and round, to write a result file as weft-bench
# does, and then prints the table.
contest() {
    local files=() status=0 round n name contestant file code
    for ((round = 1; round <= rounds; round++)); do
        for ((n = 0; n <= ${#mpis[@]}; n++)); do
            name=mpi$((n + 1))
            ((n < ${#mpis[@]})) || name=weft
            read -ra contestant <<<"${mpis[n]-$under}"
            file=$results/$name-$round.csv code=0
            : >"$file"
            [ ! -t 2 ] || printf '\rround %d of %d: %s\033[K' $round "$rounds" $name >&2
            "$1" "$file" >"$work/log" 2>&1 || code=$?
            [ ! -t 2 ] || printf '\r\033[K' >&2
            case $code in
            0) ;;
            77) cat "$work/log" >&2 && exit 77 ;;
            2) grep -A 2 '^weft-bench:' "$work/log" >&2 && exit 2 ;;&
            *)
                echo "# $name ended with status $code in round $round" >&2
                [ $name != weft ] || { tail -n 20 "$work/log" >&2 && status=1; }
                ;;
            esac
            files+=("contestant=$n" "$file")
        done
    done
    for ((n = 0; n < ${#mpis[@]}; n++)); do
        echo "# mpi$((n + 1)): ${mpis[n]}"
    done
    echo "# weft: under $under"
    awk -v peers=${#mpis[@]} -f "$top/bench/compare.awk" "${files[@]}" || status=1
    return $status
}
