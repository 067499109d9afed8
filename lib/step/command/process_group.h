/* The process group of a command. */
#ifndef BR_STEP_COMMAND_PROCESS_GROUP_H
#define BR_STEP_COMMAND_PROCESS_GROUP_H

#include <stdbool.h>
#include <sys/types.h>

/** SIGTERM, which also reaches members that are stopped. */
void br__process_group_ask_to_end(pid_t group);

/** Also reaps the group's orphans, which become ours when this is process 1. */
bool br__process_group_is_gone(pid_t group);

#endif
