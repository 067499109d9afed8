#include "format/findings.h"

#include "base/common.h"

void br__findings_add(struct br_findings *findings, struct br_error *problem) {
    if (!problem)
        return;
    if (br__findings_full(findings))
        br_error_free(problem);
    else
        findings->problems[findings->problem_count] = problem;
    findings->problem_count++;
}

void br__findings_join(struct br_findings *findings, struct br_findings *part, uint64_t lines) {
    uint64_t kept = BR_MIN(part->problem_count, BR_KEPT_PROBLEMS);
    for (size_t i = 0; i < kept; i++) {
        if (part->problems[i]->line)
            part->problems[i]->line += lines;
        br__findings_add(findings, part->problems[i]);
    }
    findings->problem_count += part->problem_count - kept;
    findings->records += part->records;
    findings->met_doubt |= part->met_doubt;
    br__key_list_join(&findings->keys, part->keys, lines);
    part->keys = NULL;
    part->problem_count = part->records = 0;
}

void br__findings_release(struct br_findings *findings) {
    for (size_t i = 0; i < BR_MIN(findings->problem_count, BR_KEPT_PROBLEMS); i++)
        br_error_free(findings->problems[i]);
    findings->problem_count = 0;
    br__key_list_free(findings->keys);
    findings->keys = NULL;
}
