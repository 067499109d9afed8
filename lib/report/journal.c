#include "report/journal.h"

#include <stdio.h>

enum { JOURNAL_VERSION = 1 };

void br__journal_start(struct br_journal *journal, const char *folder,
                       const struct br_summary *summary) {
    char boot[37] = "";
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (file) {
        if (fscanf(file, "%36[0-9a-f-]", boot) != 1)
            *boot = '\0';
        fclose(file);
    }
    char header[256];
    snprintf(header, sizeof header,
             "{\"journal\": %d, \"job\": \"%s\", \"id\": \"%s\", \"boot\": \"%s\"}\n",
             JOURNAL_VERSION, summary->job, summary->trace_id, boot);
    *journal = (struct br_journal){.spool.folder = folder};
    br__spool_add_frame(&journal->spool, header);
}

struct br_error *br__journal_add(struct br_journal *journal, const struct br_outcome *outcome) {
    struct br_error *err = br__spool_add(&journal->spool, outcome->index, outcome->error,
                                         outcome->json, outcome->json_length);
    br__spool_add_frame(&journal->spool, "\n");
    return err ? br_error_wrap(err, "cannot write the journal") : NULL;
}

void br__journal_release(struct br_journal *journal) {
    br__spool_release(&journal->spool);
}
