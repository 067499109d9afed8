#ifndef CMD_INIT_H
#define CMD_INIT_H

/**
 * Process 1, as in a container, inherits every orphan and gets no signal that it has no handler
 * for. There this returns in a child, while process 1 reaps and passes signals on.
 */
void stand_in_for_init(void);

#endif
