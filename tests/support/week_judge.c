/*
 * What the user may expect, as two bounds on how often the server stores a row: at most as often as
 * the user can have meant it, and at least once for each separate thing that was reported as good.
 */
#include "support/week.h"

void fail_week(struct week *week, const char *format, ...) {
    struct br_buf why = {0};
    va_list arguments;
    va_start(arguments, format);
    br__buf_vprintf(&why, format, arguments);
    va_end(arguments);
    fprintf(stderr, "The week of FIRST_WEEK=%u WEEKS=1:\n%s", week->seed,
            br__buf_text(&week->story));
    ck_abort_msg("week %u: %.1000s", week->seed, br__buf_text(&why));
}

static struct reading *reading_of(struct week *week, struct job *job, const struct file *file) {
    return &job->readings[file - week->files];
}

static bool is_good(enum verdict verdict) {
    return verdict == SENT || verdict == CARRIED;
}

static bool may_be_on_server(struct job *job, struct row row) {
    return tally_of(job, row)->stored || tally_of(job, row)->in_doubt || job->was_killed;
}

/* Whether `rows` lacks one of `earlier` that the server may have. */
static bool has_lost(struct job *job, const struct rows *rows, const struct rows *earlier) {
    for (int i = 0; i < earlier->count; i++) {
        struct row row = earlier->at[i];
        if (count_row(rows, row) < count_row(earlier, row) && may_be_on_server(job, row))
            return true;
    }
    return false;
}

/* Each row is an event, so equal rows in another file, or on another day, are meant again. */
static bool rows_are_events(const struct week *week, const struct job *job) {
    return week->repeats == REPEATS_SEND && !job->keyed && week->method < PUT;
}

/* Each row is the state of its id, so it is meant again once another value came between. */
static bool rows_are_states(const struct week *week, const struct job *job) {
    return job->keyed && (week->method != POST || week->repeats == REPEATS_SEND);
}

/* Decides whether the file may, or must, be taken for a new one under the old name. */
static void compare_with_last_reading(struct week *week, struct job *job, struct file *file) {
    struct reading *reading = reading_of(week, job, file);
    bool written = file->writes != reading->writes;
    bool replaced = file->replacements != reading->replacements;
    bool lost_row = has_lost(job, &file->rows, &reading->rows);
    bool new_events = written && rows_are_events(week, job);
    if ((new_events && reading->all_good) ||
        (replaced && has_lost(job, &file->rows, &reading->sent)))
        memset(reading->credited, 0, sizeof reading->credited);
    if (lost_row || (new_events && reading->maybe_all_good)) {
        memset(reading->asked, 0, sizeof reading->asked);
        reading->sent.count = reading->good.count = 0;
    }
    reading->rows = file->rows;
    reading->writes = file->writes;
    reading->replacements = file->replacements;
}

static bool repeats_key(const struct job *job, const struct file *file, int index) {
    for (int i = 0; job->keyed && i < index; i++)
        if (file->rows.at[i].id == file->rows.at[index].id && file->rows.at[i].value != BAD_VALUE)
            return true;
    return false;
}

static void ask_for_row(struct week *week, struct job *job, struct file *file, struct row row) {
    struct tally *tally = tally_of(job, row);
    int count = job->keyed ? 1 : count_row(&file->rows, row);
    if (rows_are_states(week, job)) {
        tally->asked += job->last_offered[row.id] != row.value;
    } else if (week->method >= PUT) {
        tally->asked++;
    } else if (rows_are_events(week, job) && file != week->files) {
        unsigned char *asked = &reading_of(week, job, file)->asked[row.id][row.value];
        tally->asked += BR_MAX(count - *asked, 0);
        *asked = BR_MAX(count, *asked);
    }
    tally->asked = BR_MAX(tally->asked, count);
    job->last_offered[row.id] = row.value;
}

void judge_start(struct week *week, struct night *night) {
    for (int f = 0; f < night->file_count; f++) {
        struct file *file = night->files[f];
        compare_with_last_reading(week, night->job, file);
        for (int i = 0; i < file->rows.count; i++) {
            file->verdicts[i] = UNREPORTED;
            if (!repeats_key(night->job, file, i))
                ask_for_row(week, night->job, file, file->rows.at[i]);
        }
    }
}

/* Batches show no id in their address, so what came between may have been about any key. */
void judge_new_key(struct week *week, struct job *job) {
    bool may_repeat =
        week->method == PUT || (week->method == PATCH && week->repeats == REPEATS_SEND);
    for (int id = 0; !job->keyed && week->batch && may_repeat && id < MOST_IDS; id++)
        job->last_offered[id] = NO_VALUE;
    job->keyed = true;
}

void judge_server(struct week *week, struct night *night) {
    struct job *job = night->job;
    bool once_a_key = !job->ran_without_key && !rows_are_states(week, job);
    for (struct row row = {0}; row.id < week->id_count; row.id++) {
        int for_key = 0;
        for (row.value = 0; row.value < GOOD_VALUES; row.value++) {
            const struct tally *tally = tally_of(job, row);
            if (tally->settled > tally->asked + tally->resends)
                fail_week(week, "stored again unasked: %s", row_name(row));
            for_key += BR_MAX(tally->settled - tally->resends, 0);
        }
        if (once_a_key && for_key > 1)
            fail_week(week, "posted twice under one key: K%d", row.id);
    }
}

/* `good` rows of one file with these values were reported as good. */
static void judge_good_row(struct week *week, struct job *job, struct file *file, struct row row,
                           int good) {
    struct tally *tally = tally_of(job, row);
    if (tally->stored < (week->method < PUT ? good : 1))
        fail_week(week, "good, but not stored: %s of %s", row_name(row), file->path);
    /* The user has said that equal rows are one thing, or may have fed this one back. */
    if (week->method >= PUT || job->keyed || week->repeats == REPEATS_SKIP || tally->refused)
        return;
    unsigned char *credited = &reading_of(week, job, file)->credited[row.id][row.value];
    tally->owed += BR_MAX(good - *credited, 0);
    *credited = BR_MAX(good, *credited);
    if (tally->stored < tally->owed)
        fail_week(week, "taken for an older row in silence: %s of %s", row_name(row), file->path);
}

static bool has_met_equal(struct week *week, struct job *job, struct row row) {
    for (int value = 0; value < VALUES; value++) {
        const struct tally *tally = &job->tallies[row.id][value];
        if ((job->keyed || value == row.value) &&
            (tally->stored || tally->in_doubt || tally->refused))
            return true;
    }
    return job->was_killed && week->method < PUT;
}

static bool shares_id(const struct file *file, int index) {
    for (int i = 0; i < index; i++)
        if (file->rows.at[i].id == file->rows.at[index].id)
            return true;
    return false;
}

/* Failing everything would keep both bounds, so each failure needs its reason. */
static void judge_failure(struct week *week, struct night *night, struct file *file, int index) {
    struct job *job = night->job;
    struct row row = file->rows.at[index];
    enum verdict verdict = file->verdicts[index];
    bool excused = row.value == BAD_VALUE;
    if (verdict == UNREPORTED)
        excused = night->cut_short;
    else if (verdict == UNCONFIRMED)
        excused |= tally_of(job, row)->in_doubt || job->was_killed;
    else if (verdict == REFUSED)
        excused |= night->faults;
    else if (job->keyed && shares_id(file, index))
        excused = true;
    else if (week->method < PUT && (job->keyed || week->repeats == REPEATS_FAIL))
        excused |= has_met_equal(week, job, row);
    if (!excused)
        fail_week(week, "not good for no reason: %s of %s", row_name(row), file->path);
}

static void judge_file(struct week *week, struct night *night, struct file *file) {
    struct job *job = night->job;
    struct reading *reading = reading_of(week, job, file);
    struct rows good = {0};
    reading->maybe_all_good = true;
    for (int i = 0; i < file->rows.count; i++) {
        struct row row = file->rows.at[i];
        if (is_good(file->verdicts[i])) {
            good.at[good.count++] = row;
            judge_good_row(week, job, file, row, count_row(&good, row));
        } else {
            judge_failure(week, night, file, i);
            reading->maybe_all_good &=
                file->verdicts[i] == UNREPORTED && tally_of(job, row)->stored;
        }
        if (file->verdicts[i] == SENT && !count_row(&reading->sent, row))
            reading->sent.at[reading->sent.count++] = row;
    }
    reading->all_good = good.count == file->rows.count;
    if (night->cut_short)
        return;
    if (week->method < PUT && !job->keyed && has_lost(job, &good, &reading->good))
        fail_week(week, "a good row is good no more, though none was taken out of %s", file->path);
    reading->good = good;
}

/* Shards that divide files run in any order, so any file that has the id may come last. */
static bool may_come_last(const struct week *week, const struct night *night, struct row row) {
    if (week->shards == 1 || (!night->moves && week->form != WHOLE_FILES))
        return false;
    for (int f = 0; f < night->file_count; f++)
        if (count_row(&night->files[f]->rows, row))
            return true;
    return false;
}

static void judge_last_values(struct week *week, struct night *night) {
    int wanted[MOST_IDS];
    for (int id = 0; id < MOST_IDS; id++)
        wanted[id] = night->job->held[id];
    for (int f = 0; f < night->file_count; f++) {
        const struct file *file = night->files[f];
        if (!reading_of(week, night->job, file)->all_good)
            return;
        for (int i = 0; i < file->rows.count; i++)
            wanted[file->rows.at[i].id] = file->rows.at[i].value;
    }
    for (int id = 0; id < MOST_IDS; id++)
        if (wanted[id] != night->job->held[id] &&
            !may_come_last(week, night, (struct row){id, night->job->held[id]}))
            fail_week(week, "all good, but the server does not hold: %s",
                      row_name((struct row){id, wanted[id]}));
}

void judge_verdicts(struct week *week, struct night *night) {
    for (int f = 0; f < night->file_count; f++)
        judge_file(week, night, night->files[f]);
    if (week->method >= PUT || (week->method == PATCH && !night->job->ran_without_key))
        judge_last_values(week, night);
}

void judge_done(struct week *week, struct job *job, struct file *file) {
    for (int i = 0; i < file->rows.count; i++)
        judge_good_row(week, job, file, file->rows.at[i], count_row(&file->rows, file->rows.at[i]));
    /* Whatever comes under this name next is another file. */
    *reading_of(week, job, file) = (struct reading){0};
}
