#!/usr/bin/env bash
# Runs mpirun on a test network. Hosts are network namespaces on bridges, and all of it lives in
# namespaces of this script's own, which the kernel removes when it ends, however it ends.
set -euo pipefail
self=$(realpath "$0")

usage() {
    cat <<'END'
Usage: ./dev cluster racks|flat [flags] -- MPIRUN_ARGS...

Makes a network of hosts h0, h1, ... on this machine, runs mpirun on it, and removes it. Needs root.
In `racks` each rack is a switch with one link upward; in `flat` all hosts share one switch.

Example:
  ./dev cluster racks -- build/release/paceline ring bench --sizes 8M

  --hosts LIST     hosts in each rack (2,2); flat takes their sum
  --slots LIST     ranks on each host, or one number for all (2)
  --link RATE      of a host's link, as tc writes it (400mbit)
  --uplink RATE    of a rack's link (100mbit)
  --round-robin    deal ranks to hosts in turn, from rack to rack, not in blocks
  --counters FILE  write the bytes that each link carried upward and downward
END
}

fail() {
    echo "cluster: $1" >&2
    exit "${2:-2}"
}

# mpirun calls this in place of ssh. Ranks crash unless each host has a name of its own.
if [ "${1:-}" = --enter ]; then
    exec nsenter --net="/run/netns/$2" unshare --uts sh -c "hostname $2 && ${*:3}"
fi

inside=false
if [ "${1:-}" = --inside ]; then
    inside=true
    shift
fi
arguments=("$@")
shape=${1:-} hosts=2,2 slots=2 link=400mbit uplink=100mbit round_robin=false counters=
case $shape in
racks | flat) shift ;;
--help | -h) usage && exit ;;
*) usage >&2 && exit 2 ;;
esac
while [ $# -gt 0 ] && [ "$1" != -- ]; do
    case $1 in
    --hosts | --slots | --link | --uplink | --counters)
        [ $# -gt 1 ] || fail "$1 needs a value"
        printf -v "${1#--}" %s "$2"
        shift
        ;;
    --round-robin) round_robin=true ;;
    --help | -h) usage && exit ;;
    *) fail "there is no flag $1; mpirun's arguments go after --" ;;
    esac
    shift
done
[ $# -gt 1 ] || fail "give mpirun's arguments after --, as in: -- -n 8 hostname"
shift
for list in "$hosts" "$slots"; do
    [[ $list =~ ^[1-9][0-9]?(,[1-9][0-9]?)*$ ]] || fail "\"$list\" is no list of counts such as 2,3"
done
for rate in "$link" "$uplink"; do
    [[ $rate =~ ^[1-9][0-9]*(\.[0-9]+)?[kmgKMG]bit$ ]] || fail "\"$rate\" is no rate such as 400mbit or 1gbit"
done
IFS=, read -ra racks <<<"$hosts"
IFS=, read -ra host_slots <<<"$slots"
host_count=$((${hosts//,/+}))
[ "$host_count" -le 200 ] || fail "the network has room for 200 hosts"
[ ${#host_slots[@]} = 1 ] || [ ${#host_slots[@]} = $host_count ] ||
    fail "--slots needs one number, or one for each of the $host_count hosts"

PATH=$PATH:/usr/sbin:/sbin
if ! $inside; then
    for program in ip tc mpirun; do
        command -v $program >/dev/null || fail "there is no $program; install iproute2 and openmpi-bin" 77
    done
    unshare --net --mount --pid --fork true 2>/dev/null || fail "making namespaces needs root" 77
    exec unshare --net --mount --uts --pid --fork --kill-child --mount-proc "$self" --inside "${arguments[@]}"
fi
[ $$ = 1 ] || fail "--inside is for this script's own use"

# Nothing is left behind in these either.
mkdir -p /run/netns
mount -t tmpfs none /run/netns
mount -t tmpfs none /dev/shm
mkdir /dev/shm/mpi
hostname launcher
ip link set lo up

# A smaller bucket delivers far less than the rate.
limit() {
    "${@:3}" tc qdisc add dev "$1" root tbf rate "$2" burst 128kb latency 400ms
}

add_switch() {
    ip link add "$1" type bridge
    ip link set "$1" up
}

add_rack() {
    add_switch "$1"
    ip link add "$1-up" master "$1" up type veth peer name "$1-down"
    ip link set "$1-down" master top up
    limit "$1-up" "$uplink"
    limit "$1-down" "$uplink"
}

# add_host NUMBER SWITCH
add_host() {
    local name=h$1
    local on_host=(nsenter --net="/run/netns/$name")
    ip netns add "$name"
    ip link add "$name-down" master "$2" up type veth peer name eth0 netns "$name"
    "${on_host[@]}" ip -batch - <<<"address add 10.77.0.$(($1 + 1))/24 dev eth0
        link set eth0 up
        link set lo up"
    limit eth0 "$link" "${on_host[@]}"
    limit "$name-down" "$link"
    echo "10.77.0.$(($1 + 1)) $name" >>/dev/shm/hosts
}

add_switch top
ip address add 10.77.0.254/24 dev top
printf '127.0.0.1 localhost\n10.77.0.254 launcher\n' >/dev/shm/hosts
links=() host=0
for rack in "${!racks[@]}"; do
    switch=top
    if [ "$shape" = racks ]; then
        switch=rack$rack
        add_rack "$switch"
        links+=("$switch")
    fi
    for ((place = 0; place < racks[rack]; place++, host++)); do
        add_host $host "$switch"
        links+=("h$host")
        order=$host
        ! $round_robin || order=$((place * ${#racks[@]} + rack))
        echo "$order h$host slots=${host_slots[host]:-$slots}" >>/dev/shm/order
    done
done
mount --bind /dev/shm/hosts /etc/hosts
sort -n /dev/shm/order | cut -d ' ' -f 2- >/dev/shm/hostfile
ln -s "$self" /dev/shm/cluster # mpirun splits its agent's path at spaces

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 GLOO_SOCKET_IFNAME=eth0
export OMPI_MCA_plm=rsh OMPI_MCA_ras=^slurm OMPI_MCA_plm_rsh_agent="/dev/shm/cluster --enter"
export OMPI_MCA_plm_rsh_no_tree_spawn=1 OMPI_MCA_orte_tmpdir_base=/dev/shm/mpi
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp OMPI_MCA_btl_tcp_if_include=10.77.0.0/24
export OMPI_MCA_oob_tcp_if_include=10.77.0.0/24 OMPI_MCA_hwloc_base_binding_policy=none
export OMPI_MCA_mpi_yield_when_idle=${OMPI_MCA_mpi_yield_when_idle:-1} # the ranks share few cores
! $round_robin || export OMPI_MCA_rmaps_base_mapping_policy=node

# This is the namespace's first process, which gets only the signals that it traps.
trap 'exit 130' INT TERM
status=0
mpirun --hostfile /dev/shm/hostfile "$@" <&0 &
wait $! || status=$?

if [ -n "$counters" ]; then
    for name in "${links[@]}"; do
        awk -v name="$name" '$1 == name "-down:" { print name, $2, $10 }' /proc/net/dev
    done >"$counters"
fi
exit $status
