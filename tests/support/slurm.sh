#!/usr/bin/env bash
# Usage: slurm.sh BATCHRUN  Runs the documented array script on a one-node Slurm of its own.
# Slurm runs without authentication, so it gets a network of its own, and ends with this script.
set -euo pipefail

if [[ ${1:-} != --inside ]]; then
    as_root=()
    ((EUID == 0)) || as_root=(sudo)
    exec "${as_root[@]}" unshare --net --pid --fork --kill-child --mount-proc \
        "$0" --inside "$(realpath "$1")"
fi

PATH=$(dirname "$2"):$PATH:/usr/sbin
example=$(realpath docs/examples/slurm.sh)
root=$(mktemp -d)
trap 'status=$?; ((status == 0)) || tail -n 20 "$root"/*.log "$root"/work/slurm-*.out; rm -rf "$root"' EXIT

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

wait_until() {
    for _ in $(seq 1200); do
        "$@" && return
        sleep 0.1
    done
    fail "still waiting for: $*"
}

start_slurm() {
    # Slurm resolves no address, not even 127.0.0.1, unless some other interface has one.
    ip link set lo up
    ip link add near type veth peer name far
    ip address add 192.0.2.1/30 dev near
    ip link set near up

    export SLURM_CONF=$root/slurm.conf
    mkdir "$root/state" "$root/spool"
    cat >"$SLURM_CONF" <<EOF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation=$root/state
SlurmdSpoolDir=$root/spool
SlurmctldPidFile=$root/slurmctld.pid
SlurmdPidFile=$root/slurmd.pid
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=node Default=YES
EOF
    slurmctld -D >"$root/slurmctld.log" 2>&1 &
    controller=$!
    slurmd -D -N node >"$root/slurmd.log" 2>&1 &
    wait_until node_is_idle
}

node_is_idle() { [[ $(sinfo -h -o %t 2>/dev/null) == idle ]]; }
queue_is_empty() { [[ -z $(squeue -h) ]]; }
exit_status_of() { scontrol show job "$1" | sed -n 's/.*ExitCode=\([0-9]*\).*/\1/p'; }
outcomes() { jq -c '[.good[], .failed[] | [.index, .item, .exit, .error.code]]' "$1"; }

start_slurm
mkdir "$root/work"
cd "$root/work"
seq 200 >list
# Every tenth item fails. Task 3 stops at its twentieth item for as long as "hold" exists.
cat >work.sh <<'EOF'
echo "$1" >>"ran.${SLURM_ARRAY_TASK_ID:-whole}"
if [ "${SLURM_ARRAY_TASK_ID:-}" = 3 ] && [ -e hold ] && [ "$(wc -l <ran.3)" -eq 20 ]; then
    touch held
    exec sleep 600
fi
[ $(($1 % 10)) != 0 ]
EOF
job=(--from list --limit 1 -- sh work.sh)
batchrun --report whole.json "${job[@]}" 2>/dev/null || (($? == 1))

touch hold
read -r array merge < <("$example" 4 all "${job[@]}")
wait_until test -e held
scancel --signal KILL --batch "${array}_3"
wait_until queue_is_empty
[[ $(exit_status_of "$merge") == 3 ]] || fail "the merge without shard 3 did not exit with 3"
grep -q 'shard 3 of 4 is missing' "slurm-$merge.out" || fail "the merge did not name shard 3"

rm hold
read -r array merge < <("$example" 4 3 "${job[@]}")
wait_until queue_is_empty
[[ $(exit_status_of "$merge") == 1 ]] || fail "the whole merge did not exit with 1"
[[ $(outcomes batchrun-report.json) == "$(outcomes whole.json)" ]] || fail "the outcomes differ"
(($(jq .summary.resumed batchrun-report.json) > 10)) || fail "shard 3 did not resume"
scontrol shutdown
wait "$controller" || true # it saves its state in the folder that is about to be removed
echo "Slurm: a killed task was missed by the merge, then resumed and merged to the same outcomes."
