/* The server of a random week. It counts what it stores, fails at random, and kills its client. */
#include <pthread.h>
#include <signal.h>

#include "support/server.h"
#include "support/week.h"

enum fate { TAKE, REFUSE, BUSY, FAIL_AFTER, FAIL_BEFORE, DROP_AFTER, DROP_BEFORE, FATES };

/* The mutex guards this, and the week while a command runs. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
    struct week *week;
    struct night *night; /* NULL between commands */
    struct random random;
    pid_t client;
    unsigned token;
    struct rows answered; /* what the running command was told is stored */
} api;

static struct reply reply_with(int status, const char *body) {
    return (struct reply){
        .status = status, .body = body, .headers = "Connection: close\r\n", .then = THEN_HANG_UP};
}

static enum fate choose_fate(void) {
    if (++api.night->requests == api.night->kill_at) {
        kill(api.client, SIGKILL);
        return random_below(&api.random, 2) ? DROP_AFTER : DROP_BEFORE;
    }
    if (!api.night->faults || random_below(&api.random, 5) < 3)
        return TAKE;
    return random_below(&api.random, 3) ? 1 + random_below(&api.random, FATES - 1) : REFUSE;
}

static void meet_fate(struct row row, enum fate fate) {
    static const char *const names[] = {"stored", "refused",         "429",    "stored, 500",
                                        "500",    "stored, dropped", "dropped"};
    struct tally *tally = tally_of(api.night->job, row);
    bool stores = fate == TAKE || fate == FAIL_AFTER || fate == DROP_AFTER;
    tell(api.week, "    server: K%d=10%d %s", row.id, row.value, names[fate]);
    tally->refused |= fate == REFUSE || fate == BUSY;
    tally->in_doubt |= fate >= FAIL_AFTER;
    if (!stores || row.value == BAD_VALUE)
        return;
    tally->stored++;
    api.night->job->held[row.id] = row.value;
    /* A PUT or DELETE may be repeated until its answer has been heard. */
    if (api.week->method < PUT)
        tally->settled++;
    else if (fate == TAKE && api.answered.count < MOST_ROWS)
        api.answered.at[api.answered.count++] = row;
}

/* Each record of the batch is taken or refused alone. */
static struct reply answer_each(const struct rows *rows) {
    static _Thread_local char body[MOST_ROWS * 32];
    char *end = stpcpy(body, "{\"results\": [");
    for (int i = 0; i < rows->count; i++) {
        bool refuses = rows->at[i].value == BAD_VALUE ||
                       (api.night->faults && random_below(&api.random, 4) == 0);
        meet_fate(rows->at[i], refuses ? REFUSE : TAKE);
        end = stpcpy(end, i ? "," : "");
        end = stpcpy(end, refuses ? "{\"error\": \"no\"}" : "{\"ok\": true}");
    }
    stpcpy(end, "]}");
    return reply_with(200, body);
}

/* Only a server that the user gives --bisect for undoes the start of a batch that it refuses. */
static struct reply refuse(const struct rows *rows) {
    bool partly = api.week->batch && !api.week->bisect;
    for (int i = 0; i < rows->count; i++) {
        meet_fate(rows->at[i], partly && i < rows->count / 2 ? FAIL_AFTER : REFUSE);
        tally_of(api.night->job, rows->at[i])->in_doubt |= partly;
    }
    return reply_with(422, "{}");
}

static struct reply answer(const struct rows *rows) {
    enum fate fate = choose_fate();
    if (fate == TAKE && api.week->each)
        return answer_each(rows);
    for (int i = 0; i < rows->count; i++)
        if (fate == TAKE && rows->at[i].value == BAD_VALUE)
            fate = REFUSE;
    if (fate == REFUSE)
        return refuse(rows);
    for (int i = 0; i < rows->count; i++)
        meet_fate(rows->at[i], fate);
    if (fate >= DROP_AFTER)
        return HANG_UP;
    if (fate >= FAIL_AFTER)
        return reply_with(500, "{}");
    return reply_with(fate == BUSY ? 429 : 200, "{}");
}

/* What a killed command still had on its way is lost, so that it cannot fall into a later night. */
static bool is_from_running_command(const struct request *request) {
    const char *token = strstr(request->head, "Bearer ");
    return api.night && token && strtoul(token + strlen("Bearer "), NULL, 10) == api.token;
}

static struct reply decide(const struct request *request) {
    struct rows rows = {0};
    parse_rows(&rows, request->body);
    const char *id = strchr(request->target, 'K');
    if (!rows.count && id)
        rows.at[rows.count++] = (struct row){.id = (int)strtol(id + 1, NULL, 10)};
    pthread_mutex_lock(&mutex);
    struct reply reply = is_from_running_command(request) ? answer(&rows) : HANG_UP;
    pthread_mutex_unlock(&mutex);
    return reply;
}

const char *api_start(struct week *week) {
    api.week = week;
    api.random.state = week->seed;
    struct server *server = server_start();
    server_decide(server, decide);
    return server->url;
}

struct run api_serve(struct night *night, const char *command) {
    pthread_mutex_lock(&mutex);
    tell(api.week, "  %s", command);
    api.night = night;
    api.answered.count = 0;
    struct run run = sh_start("%s -H 'Authorization: Bearer %u'", command, ++api.token);
    api.client = run.pid;
    pthread_mutex_unlock(&mutex);

    run = sh_wait(run);

    pthread_mutex_lock(&mutex);
    api.night = NULL;
    pthread_mutex_unlock(&mutex);
    for (int i = 0; run.status != 128 + SIGKILL && i < api.answered.count; i++)
        tally_of(night->job, api.answered.at[i])->settled++;
    return run;
}
