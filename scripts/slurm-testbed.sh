# shellcheck shell=bash
# A Slurm cluster on the hosts that scripts/testbed has made. The controller and the command run on
# the switch, as the host "login". Nothing is stopped or removed here: the processes end with the
# testbed's PID namespace, and the files with its /run.

# Slurm loads PMIx by the name that only the development package provides.
# shellcheck disable=SC2034 # used by scripts/testbed
slurm_packages=(slurmctld slurmd slurm-client slurm-wlm-basic-plugins munge libpmix-dev)
slurm_folder=/run/testbed

# Slurm's commands take their job and their defaults from variables, and MPI its launcher.
forget_enclosing_job() {
  local name
  for name in $(compgen -e); do
    [[ ! $name =~ ^(SLURM[A-Z]*|SALLOC|SBATCH|SBCAST|SCANCEL|SCONTROL|SINFO|SQUEUE|SRUN|PMIX?)_ ]] ||
      unset "$name"
  done
}

# write_slurm_configuration CPUS_OF_A_HOST...
write_slurm_configuration() {
  local number megabytes
  megabytes=$(awk '/^MemTotal/ { print int($2 / 1024) }' /proc/meminfo)
  cat >"$SLURM_CONF" <<END
ClusterName=testbed
SlurmctldHost=login
SlurmUser=root
StateSaveLocation=$slurm_folder/login
SlurmctldPidFile=$slurm_folder/login/pid
SlurmdSpoolDir=$slurm_folder/%n
SlurmdPidFile=$slurm_folder/%n/pid
TmpFS=$slurm_folder/%n
MailProg=/bin/true
# A requeued job waits until its credential has expired, by default for 120 s.
AuthInfo=socket=$slurm_folder/munge.socket,cred_expire=5
# Control groups belong to the whole machine, and would outlast the testbed.
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
# The nodes may claim more CPUs than the machine has.
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
PartitionName=all Nodes=ALL Default=YES
END
  printf '127.0.0.1 localhost\n10.77.0.254 login\n' >"$slurm_folder/hosts"
  for ((number = 1; number <= $#; number++)); do
    echo "NodeName=host$number CPUs=${!number} RealMemory=$megabytes" >>"$SLURM_CONF"
    echo "10.77.0.$number host$number" >>"$slurm_folder/hosts"
  done
  mount --bind "$slurm_folder/hosts" /etc/hosts
}

# start_daemon NAME COMMAND...: in a session of its own, out of the reach of the terminal's keys.
start_daemon() {
  setsid --fork "${@:2}" </dev/null &>"$slurm_folder/$1.log"
}

# await DESCRIPTION COMMAND...: repeats the command until it succeeds, or else shows the logs and exits.
await() {
  local deadline=$((SECONDS + 30))
  until "${@:2}" &>/dev/null; do
    if ((SECONDS > deadline)); then
      tail -n 20 "$slurm_folder"/*.log >&2
      echo "testbed: $1 did not start; the logs are above" >&2
      exit 1
    fi
    sleep 0.05
  done
}

has_idle_nodes() { [[ $(sinfo --noheader --format '%t %D') == "idle $1" ]]; }

# start_slurm CPUS_OF_A_HOST...: returns when all nodes take jobs.
start_slurm() {
  local number host
  forget_enclosing_job
  # MPI leaves its files behind when it is killed.
  export SLURM_CONF=$slurm_folder/slurm.conf TMPDIR=$slurm_folder/tmp
  mkdir -m 755 "$slurm_folder" "$slurm_folder/login" "$TMPDIR"
  mount -t tmpfs none /dev/shm
  hostname login
  ip link set lo up
  ip address add 10.77.0.254/24 dev switch
  write_slurm_configuration "$@"
  # For a command that has lost SLURM_CONF.
  [[ ! -d /etc/slurm ]] || mount --bind "$slurm_folder" /etc/slurm

  (umask 077 && head -c 128 /dev/urandom >"$slurm_folder/munge.key")
  start_daemon munged munged --foreground --socket "$slurm_folder/munge.socket" \
    --key-file "$slurm_folder/munge.key" --pid-file "$slurm_folder/munge.pid" \
    --seed-file "$slurm_folder/munge.seed"
  await munged munge --no-input --socket "$slurm_folder/munge.socket"
  start_daemon slurmctld slurmctld -D
  await slurmctld sinfo

  for ((number = 1; number <= $#; number++)); do
    host=host$number
    mkdir "$slurm_folder/$host"
    # With a /dev/shm of its own, a node can reach another by the network alone.
    start_daemon "$host" nsenter --net="/run/netns/$host" unshare --uts --ipc --mount \
      taskset -c "$(<"/run/netns/$host.cores")" \
      sh -c "hostname $host && mount -t tmpfs none /dev/shm && exec slurmd -D"
  done
  await slurmd has_idle_nodes $#
}
