/*
 * Random weeks of a nightly import, judged by the model in support/week.h. WEEKS sets how many are
 * run, and FIRST_WEEK the first seed. With IN_SHARDS, all are sharded. Every fourth uses only the
 * options of the first release.
 */
#include <limits.h>
#include <signal.h>

#include "support/week.h"

enum { USUAL_WEEKS = 32, DAYS = 7 };

static struct week *week;
static const char *url;

static void choose_options(void) {
    static const enum method methods[] = {POST, POST, POST, PATCH, PUT, PUT, DELETE};
    week->plain = week->seed % 4 == 0;
    week->method = methods[pick(week, BR_COUNT(methods))];
    week->form = week->method != DELETE && one_in(week, 5) ? WHOLE_FILES : pick(week, 2);
    week->shards = one_in(week, 4) || getenv("IN_SHARDS") ? MOST_SHARDS : 1;
    week->inbox = one_in(week, 3) && (!week->plain || week->form == WHOLE_FILES);
    if (week->plain)
        return;
    if (week->method < PUT)
        week->repeats = pick(week, 3);
    if (week->form == WHOLE_FILES)
        return;
    /* A key picks the shard, so a job in shards cannot get one later. */
    week->key = pick(week, week->shards > 1 ? KEY_LATER : KEY_LATER + 1);
    if (week->method == DELETE || !one_in(week, 3))
        return;
    week->batch = 2 + pick(week, 3);
    week->each = one_in(week, 2);
    week->bisect = one_in(week, 2);
}

/* It has sent nothing yet, and its server is empty. */
static void start_job(struct job *job) {
    memset(job, 0, sizeof *job);
    job->name = (char)('a' + (job - week->jobs));
    job->keyed = week->key == KEY;
    for (int id = 0; id < MOST_IDS; id++)
        job->held[id] = job->last_offered[id] = NO_VALUE;
}

static void start_week(unsigned seed) {
    week = test_alloc(sizeof *week);
    week->seed = seed;
    week->random.state = seed;
    choose_options();
    for (int j = 0; j < JOBS; j++)
        start_job(&week->jobs[j]);
    week->files[week->file_count++].path = text_of("in/.fed-back.%s", week_extension(week));
    write_file("else/schema.json", "{\"properties\": {\"v\": {\"type\": \"integer\"}}}");
    url = api_start(week);
    add_file(week);
}

/* The options that are the same on every night of a job. */
static void add_job_options(struct br_buf *command, const struct night *night) {
    static const char *const methods[] = {"POST", "PATCH", "PUT", "DELETE"};
    static const char *const repeats[] = {"", " --repeats skip", " --repeats send"};
    bool by_id = week->method != POST && week->form != WHOLE_FILES && !week->batch;
    br__buf_printf(command, " -X %s --post '%s/%c%s'%s", methods[week->method], url,
                   night->job->name, by_id ? "/{id}" : "", repeats[week->repeats]);
    if (week->form != WHOLE_FILES)
        br__buf_add_text(command, " --records");
    if (night->job->keyed)
        br__buf_add_text(command, " --key id");
    if (week->batch)
        br__buf_printf(command, " --batch %d", week->batch);
    if (week->each)
        br__buf_add_text(command, " --each /results --expect '!/error'");
    if (week->bisect)
        br__buf_add_text(command, " --bisect");
}

static const char *list_extension(void) {
    return week->form == WHOLE_FILES ? "txt" : week_extension(week);
}

/* `top` leads from the working folder to the week's. */
static void add_paths(struct br_buf *command, const struct night *night, const char *top) {
    if (night->whole_folder)
        br__buf_printf(command, " %sin --allow-empty", top);
    for (int f = 0; !night->whole_folder && f < night->file_count; f++)
        br__buf_printf(command, " %s%s", top, night->files[f]->path);
    if (night->moves)
        br__buf_printf(command, " --move-good %sdone --move-failed %srejected", top, top);
    br__buf_printf(command, " --failed-to %srejects.%s", top, list_extension());
    if (one_in(week, 3))
        br__buf_printf(command, " --schema %selse/schema.json", top);
}

static enum verdict verdict_of(const struct br_value *entry) {
    const char *code = field(entry, "error.code");
    if (strcmp(code, "-") == 0)
        return strcmp(field(entry, "resumed"), "true") == 0 ? CARRIED : SENT;
    if (strcmp(code, "unconfirmed") == 0)
        return UNCONFIRMED;
    return strcmp(code, "duplicate") == 0 ? DUPLICATE : REFUSED;
}

static void note_verdict(struct night *night, const struct br_value *entry) {
    static const char *const names[] = {"",          "sent",  "carried", "unconfirmed",
                                        "duplicate", "failed"};
    const char *item = field(entry, "item"), *number = strchr(item, '#');
    int index = number ? (int)strtol(number + 1, NULL, 10) - 1 : 0;
    enum verdict verdict = verdict_of(entry);
    tell(week, "    report: %s %s", item, names[verdict]);
    for (int f = 0; f < night->file_count; f++) {
        struct file *file = night->files[f];
        if (strstr(item, file->path) && file->verdicts[index] == UNREPORTED)
            file->verdicts[index] = verdict;
    }
}

static void read_report(struct night *night, const char *path, int status) {
    const struct br_value *written = load_json(path), *failed = br__value_member(written, "failed");
    BR_EACH_ELEMENT (entry, failed)
        note_verdict(night, entry);
    BR_EACH_ELEMENT (entry, br__value_member(written, "good"))
        note_verdict(night, entry);
    if (status != (failed->length > 0))
        fail_week(week, "exit %d with %u failures", status, (unsigned)failed->length);
}

/* Such as ".shard-1". */
static const char *shard_mark(int shard) {
    return week->shards > 1 ? text_of(".shard-%d", shard) : "";
}

static void run_shard(struct night *night, const char *command, const char *report, int shard) {
    /* With an address that is new to its journal, --resume is taken for a slip. */
    if (night->resumes && night->job->has_run[shard])
        command = text_of("%s --resume", command);
    if (week->shards > 1)
        command = text_of("%s --shard %d/%d", command, shard, week->shards);
    struct run run = api_serve(night, command);
    night->job->has_run[shard] = true;
    if (run.status == 128 + SIGKILL) {
        tell(week, "    killed");
        night->cut_short = night->job->was_killed = true;
    } else if (run.status == 3 && week->repeats == REPEATS_SEND &&
               strstr(run.err, "other shards may not have finished it")) {
        tell(week, "    refused a rewritten file");
        night->cut_short = true;
    } else if (run.status > 1) {
        fail_week(week, "exit %d: %s", run.status, run.err);
    } else {
        read_report(night, text_of("%s%s.json", report, shard_mark(shard)), run.status);
    }
}

static void run_command(struct night *night) {
    bool elsewhere = one_in(week, 5);
    const char *report = one_in(week, 5) ? "other" : "batchrun-report";
    struct br_buf command = {0};
    br__buf_printf(&command, "%sexec batchrun", elsewhere ? "cd else; " : "");
    add_paths(&command, night, elsewhere ? "../" : "");
    add_job_options(&command, night);
    br__buf_printf(&command, " --report %s.json -j %d", report, one_in(week, 2) ? 1 : 3);
    br__buf_printf(&command, " --retries %d --retry-delay 1ms", pick(week, 2));
    night->resumes = one_in(week, 2);
    if (night->options)
        br__buf_printf(&command, " %s", night->options);
    for (int shard = 1; shard <= week->shards; shard++)
        run_shard(night, br__buf_text(&command), text_of("%s%s", elsewhere ? "else/" : "", report),
                  shard);
    br__buf_release(&command);
    night->job->ran_without_key |= !night->job->keyed;
}

/* The folders are emptied each time, so that a file keeps its name there. */
static void follow_moves(struct night *night) {
    for (int f = 0; f < night->file_count; f++) {
        struct file *file = night->files[f];
        const char *name = file->path + strlen("in/");
        if (file_exists(file->path)) {
            if (night->job->readings[file - week->files].all_good && !night->cut_short)
                fail_week(week, "all good, but not moved: %s", file->path);
            continue;
        }
        file->exists = false;
        file->was_rejected = remove(text_of("rejected/%s", name)) == 0;
        tell(week, "    moved to %s: %s", file->was_rejected ? "rejected" : "done", file->path);
        if (file->was_rejected)
            continue;
        if (remove(text_of("done/%s", name)) != 0)
            fail_week(week, "vanished: %s", file->path);
        judge_done(week, night->job, file);
    }
}

static void run_night(struct night *night) {
    judge_start(week, night);
    run_command(night);
    judge_server(week, night);
    judge_verdicts(week, night);
    if (night->moves)
        follow_moves(night);
}

/* A calm night over all the files that there are. */
static struct night plan_night(struct job *job) {
    struct night night = {.job = job, .whole_folder = true};
    night.moves = week->inbox && job == week->jobs;
    for (int f = 1; f < week->file_count; f++)
        if (week->files[f].exists)
            night.files[night.file_count++] = &week->files[f];
    return night;
}

static void add_trouble(struct night *night) {
    night->faults = one_in(week, 2);
    if (one_in(week, 4))
        night->kill_at = 1 + pick(week, 3);
}

/* Posts the rows in the night's lists of rejects, which the user has put into one file. */
static void feed_rejects_back(struct job *job) {
    struct file *file = week->files;
    file->rows.count = 0;
    for (int shard = 1; shard <= week->shards; shard++) {
        const char *list = text_of("rejects%s.%s", shard_mark(shard), list_extension());
        if (file_exists(list))
            parse_rows(&file->rows, read_file(list, NULL));
    }
    if (!file->rows.count)
        return;
    save_file(week, file);
    struct night night = {.job = job, .files = {file}, .file_count = 1};
    add_trouble(&night);
    run_night(&night);
}

/* The user can tell from the server only about a row that was meant once. */
static bool is_found_on_server(struct job *job, struct row row) {
    const struct tally *tally = tally_of(job, row);
    return !week->plain && tally->stored && tally->asked == 1 && !tally->resends;
}

static void name_as_stored(struct job *job, const struct rows *found, const char *paths) {
    const char *list = text_of("%s/found.%s", getenv("WEEK"), list_extension());
    if (week->form == WHOLE_FILES)
        write_file(list, paths);
    else
        save_rows(week, list, found);
    struct night night = plan_night(job);
    night.options = text_of("--stored %s", list);
    run_command(&night);
    if (night.requests)
        fail_week(week, "--stored sent something");
    if (night.moves)
        follow_moves(&night);
}

/* Follows the guide: looks the unconfirmed rows up, names those found, and resends the others. */
static void settle_doubts(const struct night *last) {
    struct rows found = {0};
    const char *paths = "";
    int doubts = 0;
    for (int f = 0; f < last->file_count; f++) {
        const struct file *file = last->files[f];
        for (int i = 0; i < file->rows.count; i++) {
            struct row row = file->rows.at[i];
            if (file->verdicts[i] != UNCONFIRMED)
                continue;
            doubts++;
            if (!is_found_on_server(last->job, row)) {
                tally_of(last->job, row)->resends++;
            } else if (!count_row(&found, row)) {
                found.at[found.count++] = row;
                paths = text_of("%s%s/%s\n", paths, getenv("WEEK"), file->path);
            }
        }
    }
    if (found.count)
        name_as_stored(last->job, &found, paths);
    if (!doubts)
        return;
    struct night night = plan_night(last->job);
    night.options = "--resend";
    add_trouble(&night);
    run_night(&night);
}

static void live_day(void) {
    for (int changes = pick(week, 3); changes > 0; changes--)
        change_files(week);
    struct job *job = &week->jobs[one_in(week, 7)];
    if (week->key == KEY_LATER && one_in(week, 4))
        judge_new_key(week, job);
    struct night night = plan_night(job);
    if (night.file_count && !night.moves && one_in(week, 3)) {
        night.files[0] = night.files[pick(week, night.file_count)];
        night.file_count = 1;
        night.whole_folder = false;
    }
    if (job != week->jobs && one_in(week, 3)) {
        start_job(job);
        night.options = "--restart";
    }
    add_trouble(&night);
    run_night(&night);
    if (night.cut_short)
        return;
    if (night.whole_folder && week->method < PUT && one_in(week, 2))
        settle_doubts(&night);
    else if (week->form != WHOLE_FILES && !night.moves && one_in(week, 2))
        feed_rejects_back(job);
}

START_TEST(a_week_repeats_nothing_and_loses_nothing) {
    char folder[PATH_MAX];
    ck_assert_ptr_nonnull(realpath(".", folder));
    setenv("WEEK", folder, 1);
    start_week(_i);
    for (int day = 1; day < DAYS; day++) {
        tell(week, "day %d", day);
        live_day();
    }
    tell(week, "the last day");
    struct night calm = plan_night(week->jobs);
    run_night(&calm);
    br__buf_release(&week->story);
}
END_TEST

static int number_from(const char *variable, int usual) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : usual;
}

void add_tests(TCase *tests) {
    int first = number_from("FIRST_WEEK", 0);
    tcase_add_loop_test(tests, a_week_repeats_nothing_and_loses_nothing, first,
                        first + number_from("WEEKS", USUAL_WEEKS));
}
