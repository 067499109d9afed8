/* The jobs that fault_test.c runs while the machine fails, and the API that they talk to. */
#ifndef TESTS_SUPPORT_FAULT_JOBS_H
#define TESTS_SUPPORT_FAULT_JOBS_H

#include "support/server.h"

struct fault_job {
    const char *name;
    const char *setup;   /**< Makes its input. It and the rest are shell commands. */
    const char *command; /**< One program with its arguments. */
    const char *again;   /**< Added to the command to finish the job. */
    const char *state;   /**< Prints what the job has done. */
};

extern const struct fault_job fault_jobs[];
extern const int fault_job_count;

/** The setup and the command of the job that sorts five files by a schema. */
extern const struct fault_job *const sorting_job;

/** Starts the API, and sets $URL and $TEST_PROGRAM for the jobs. */
struct server *fault_api_start(void);

/** A job posts at most this many records. The one with index N has the id "idN". */
enum { FAULT_RECORDS = 4 };

/** What the API has stored of each record since some request. */
struct stored {
    unsigned times[FAULT_RECORDS];
    const char *text[FAULT_RECORDS]; /**< As it last came. */
};

struct stored fault_api_stored(struct server *server, size_t first_request);

#endif
