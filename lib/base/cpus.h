#ifndef BR_BASE_CPUS_H
#define BR_BASE_CPUS_H

/** How many CPUs the process may use, by its affinity and its cgroups' quota. At least 1. */
unsigned br__cpu_count(void);

/**
 * The least quota of the process's cgroups and those above them, in CPUs and rounded up. UINT_MAX
 * if there is none. `membership` is /proc/self/cgroup, and `mounts` is /sys/fs/cgroup.
 */
unsigned br__cpu_quota(const char *membership, const char *mounts);

#endif
