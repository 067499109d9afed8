/* batchrun: run one job over many items, N at a time, and the async runtime that does it. */
#ifndef BATCHRUN_H
#define BATCHRUN_H

#include <batchrun/combine.h>
#include <batchrun/error.h>
#include <batchrun/io.h>
#include <batchrun/iterator.h>
#include <batchrun/job.h>
#include <batchrun/limiter.h>
#include <batchrun/outcome.h>
#include <batchrun/pool.h>
#include <batchrun/promise.h>
#include <batchrun/read.h>
#include <batchrun/retry.h>
#include <batchrun/runtime.h>
#include <batchrun/secret.h>
#include <batchrun/settings_file.h>
#include <batchrun/signal.h>
#include <batchrun/step.h>
#include <batchrun/text.h>
#include <batchrun/workers.h>

#define BR_VERSION "0.2.0"

#endif
