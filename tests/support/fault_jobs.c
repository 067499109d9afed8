#include "support/fault_jobs.h"

#include <batchrun.h>

#include <unistd.h>

#define FILES                                                                                      \
    "mkdir -p in/sub; echo '{\"id\": \"a\"}' >in/a.json; echo '{\"id\": 1}' >in/b.json; "          \
    "printf 'id,n\\nc,1\\n' >in/c.csv; echo 'id: d' >in/sub/d.yaml; echo '[1,]' >in/e.json; "
#define SCHEMA                                                                                     \
    "echo '{\"properties\": {\"id\": {\"$ref\": \"#/$defs/id\"}, \"n\": {\"type\": \"number\"}}, " \
    "\"required\": [\"id\"], "                                                                     \
    "\"$defs\": {\"id\": {\"type\": \"string\", \"pattern\": \"^(a|c|d|id.)$\"}}}' >schema.json; "
#define RECORDS "printf 'id,n\\nid0,1\\nid1,2\\n' >a.csv; "
#define ONE_WRONG_RECORD "printf 'id,n\\nid0,1\\nid1,wrong\\nid2,3\\n' >a.csv; "
#define URLS "printf '%s\\n' $URL/file/a.json $URL/file/sub/b.json >list; "

#define MOVE "--move-good done --move-failed rejected "
#define SORT "batchrun in --schema schema.json " MOVE
#define SORT_AGAIN "--resume --allow-empty"
#define SORTED "grep -r . in done rejected | sort"
#define POST "batchrun --records a.csv --post $URL/api "
#define MIRROR "batchrun --from list --save out --save-as '{path}' --retry-delay 1ms "
#define SAVED "grep -r --exclude=.batchrun-index . out | sort"

const struct fault_job fault_jobs[] = {
    {"sort", FILES SCHEMA, SORT, SORT_AGAIN, SORTED},
    {"resume",
     FILES SCHEMA "batchrun in/?.* --schema schema.json --journal journal --report /dev/null",
     "batchrun in/?.* in/sub --schema schema.json --journal journal --resume", "",
     "grep -r . in | sort"},
    {"merge", FILES "batchrun in --shard 0/1 --report r.json",
     "batchrun --merge r.shard-?.json --report batchrun-report.json --report all.html "
     "--report all.xml",
     "", "grep -c '<testcase' all.xml"},
    {"archives",
     FILES SCHEMA "cd in; zip -qm good.zip a.json c.csv; xz sub/d.yaml; "
                  "tar czf bad.tgz --remove-files b.json; bzip2 e.json",
     SORT, SORT_AGAIN, "find in done rejected -type f | sort"},
    {"toml",
     SCHEMA "mkdir in; printf 'id = \"a\"\\n[t]\\nx = [1, {y = \"\\\\n\"}]\\n[[u]]\\n' >in/a.toml; "
            "echo 'id = 1' >in/b.toml; echo 'id =' >in/c.toml",
     SORT, SORT_AGAIN, SORTED},
    {"xlsx", SCHEMA "mv ../orders.xlsx .",
     "batchrun --records orders.xlsx --schema schema.json --post $URL/api --failed-to failed.csv",
     "", "cat failed.csv"},
    {"lists", SCHEMA "printf 'id;n\\na;1.5\\nx;1,234\\n' >a.csv; printf 'id;n\\ny;2,5\\n' >b.csv",
     "batchrun --records a.csv b.csv --schema schema.json --limit 1 --failed-to failed.csv", "",
     "cat failed.csv"},
    {"keys", "mkdir in; printf 'id\\na\\nb\\n' >in/a.csv; printf 'id\\nc\\nc\\n' >in/b.csv",
     "batchrun in --key id --good-to good", "", "cat good"},

    {"command", FILES "mkdir out",
     "batchrun in --shell 'echo {/}; case {} in *.json) cp {} out/{/} ;; *) exit 1 ;; esac'",
     "--resume", "grep -r . in out | sort"},
    {"command-records", "echo '[{\"id\": 1}, {\"id\": 2}]' | gzip >a.json.gz; mkdir out",
     "batchrun --records a.json.gz -k --good-to good.json --shell 'echo {id} | tee out/{id}'",
     "--resume", "grep -r . out good.json | sort"},
    {"command-batch", "printf '%s\\n' a b bad c >list; mkdir out",
     "batchrun --from list --batch 4 --bisect "
     "--shell 'case \"$*\" in *bad*) exit 1 ;; esac; cd out; touch \"$@\"'",
     "--resume", "ls out"},
    {"command-output", "mkdir in; echo a >in/a; echo b >in/b; touch rules",
     "batchrun in --output 'out/{/}.txt' --depends rules --results-to results.jsonl --pick n=/n "
     "--shell 'cp {} {out}; echo \"{\\\"n\\\": 1}\"'",
     "--resume", "grep -r . out results.jsonl | sort"},
    {"worker",
     ONE_WRONG_RECORD "echo '/wrong/s/,.*/, \"error\": \"no\"}/; s/\"n\"/\"m\"/' >worker.sed",
     POST "--worker --failed-to failed.csv -- sed -u -f worker.sed", "", "cat failed.csv"},
    {"own-step", ONE_WRONG_RECORD, "$TEST_PROGRAM own-step", "", "grep ,true, results.csv"},

    {"post", RECORDS, "batchrun --records a.csv --post $URL/api/{id} --failed-to failed.csv",
     "--resume", "cat failed.csv"},
    {"body", RECORDS SCHEMA "echo '{\"ref\": \"{id}\", \"n\": \"{n}\", \"x\": \"{x|0}\"}' >body",
     POST "--schema schema.json --body @body --expect /n=1 --header-command "
          "'echo >>logins; echo Token: $(wc -l <logins)'",
     "", "cat a.csv"},
    {"form", "mkdir in; echo id0 >in/a; echo id1 >in/b",
     "batchrun in --post $URL/api --form file=@{} --form 'name={/}'", "", "grep -r . in | sort"},
    {"each", ONE_WRONG_RECORD,
     "batchrun --records a.csv --post $URL/bulk --batch 3 --batch-as '{\"all\": \"{records}\"}' "
     "--each /results --expect '!/error' --pick n=/n --results-to results.csv",
     "", "grep ,true, results.csv"},
    {"bisect", ONE_WRONG_RECORD, POST "--batch 3 --bisect --failed-to failed.csv", "",
     "cat failed.csv"},
    {"second-night", "printf 'id,n\\nid0,1\\n' >a.csv; " POST "; printf 'id1,2\\n' >>a.csv", POST,
     "", "cat a.csv"},
    {"key", RECORDS POST "--key id -X PUT; sed -i s/,2/,3/ a.csv; echo id2,4 >>a.csv",
     POST "--key id -X PUT", "", "cat a.csv"},
    {"job-file",
     RECORDS "mkdir in; mv a.csv in; printf 'id,n\\nid2,wrong\\n' >in/b.csv; printf '%s\\n' "
             "'sources = [\"in\"]' 'records = true' 'post = \"${URL}/api\"' 'allow-empty = true' "
             "'move-good = \"done\"' 'move-failed = \"rejected\"' >job.toml",
     "batchrun --job-file job.toml", "", SORTED},
    {"get", RECORDS,
     "batchrun --records a.csv --get $URL/file/{id} --pick n=/n --results-to results.csv",
     "--resume", "cat results.csv"},
    {"pages", "true",
     "batchrun --records $URL/pages --at /data --page after=/cursor --post $URL/api "
     "--good-to good.jsonl",
     "", "cat good.jsonl"},

    /* Which of two namesakes gets the suffix depends on which one failed first. */
    {"save", "printf '%s\\n' $URL/file/a.json $URL/file/sub/a.json $URL/b.json >list",
     "batchrun --from list --check --save out -H 'X-Item: {#}' --trace trace.json", "--resume",
     "grep -rh --exclude=.batchrun-index . out"},
    {"mirror", URLS, MIRROR, "", SAVED},
    {"mirror-unchanged", URLS MIRROR, MIRROR "--check", "", SAVED},
    {"mirror-part", URLS MIRROR "-H 'X-Break: 1' --retries 0", MIRROR, "", SAVED},
};

const int fault_job_count = BR_COUNT(fault_jobs);
const struct fault_job *const sorting_job = &fault_jobs[0];

static struct br_error *wrap_record(struct br_input *input, void *user) {
    (void)user;
    if (strstr(input->bytes, "wrong"))
        return br_error_new(BR_REJECTED_ITEM, "it is wrong");
    char json[64];
    snprintf(json, sizeof json, "{\"record\": %s}", input->bytes);
    struct br_error *err = br_input_replace_record(input, json);
    return err ? err : br_input_attach_result(input, "{\"n\": 1}");
}

static void print_error(const struct br_error *error) {
    for (; error; error = error->cause)
        fprintf(stderr, "%s\n", error->message);
}

static void print_outcome(const struct br_outcome *outcome, void *user) {
    (void)user;
    print_error(outcome->error);
}

static struct br_error *post_wrapped(struct br_runtime *runtime, struct br_summary *summary) {
    static const char *const source = "a.csv", *const report = BR_DEFAULT_REPORT;
    char address[64];
    snprintf(address, sizeof address, "%s/api", getenv("URL"));
    const struct br_job_options options = {.sources = {&source, 1},
                                           .records = true,
                                           .step.run = wrap_record,
                                           .post = address,
                                           .results_to = "results.csv",
                                           .reports = {&report, 1},
                                           .on_outcome = print_outcome};
    struct br_job *job;
    struct br_error *err = br_job_start(runtime, &options, &job);
    if (err)
        return err;
    struct br_promise *done = br_job_done(job);
    err = br_promise_wait(done);
    *summary = *br_job_summary(job);
    br_promise_release(done);
    br_job_free(job);
    return err;
}

/* With the argument "own-step", the test program is a user's program, whose job has a step in C. */
__attribute__((constructor)) static void run_own_step(int argc, char **argv) {
    if (argc != 2 || strcmp(argv[1], "own-step") != 0)
        return;
    struct br_runtime *runtime;
    struct br_summary summary = {0};
    struct br_error *err = br_runtime_new(NULL, &runtime);
    if (!err)
        err = post_wrapped(runtime, &summary);
    print_error(err);
    _exit(err || !summary.complete ? 3 : summary.failed > 0);
}

/* The next id of a record in `text`, or NULL. */
static const char *find_id(const char *text) {
    while ((text = strstr(text, "id")) && (text[2] < '0' || text[2] >= '0' + FAULT_RECORDS))
        text++;
    return text;
}

static char *record_at(const char *id) {
    return test_copy(id, strcspn(id, "}\n"));
}

static int status_of_write(const struct request *request) {
    if (strstr(request->head, "Token: 1\r"))
        return 401;
    return strstr(request->body, "wrong") && !strstr(request->target, "bulk") ? 422 : 200;
}

static struct reply answer_write(const struct request *request) {
    const char *results = "";
    for (const char *id = request->body; (id = find_id(id)); id++)
        results = text_of("%s%s{\"%s\": %c}", results, *results ? "," : "",
                          strstr(record_at(id), "wrong") ? "error" : "n", id[2]);
    bool is_bulk = strstr(request->target, "bulk");
    return (struct reply){.status = status_of_write(request),
                          .body = is_bulk ? text_of("{\"results\": [%s]}", results) : "{\"n\": 1}"};
}

/* Under the header X-Break, the first half is all that can be had. */
static struct reply answer_download(const struct request *request) {
#define ETAG "ETag: \"1\"\r\n"
    bool breaks = strstr(request->head, "X-Break:");
    if (strstr(request->head, "If-None-Match:"))
        return (struct reply){.status = 304, .headers = ETAG, .body = ""};
    if (strstr(request->head, "Range: bytes=4-"))
        return (struct reply){.status = breaks ? 503 : 206,
                              .headers = ETAG "Content-Range: bytes 4-7/8\r\n",
                              .body = ": 1}"};
    if (breaks)
        return (struct reply){
            .headers = ETAG, .body = "{\"n\"", .promised = 8, .then = THEN_HANG_UP};
    return (struct reply){.headers = ETAG, .body = "{\"n\": 1}"};
}

static struct reply answer_page(const struct request *request) {
    bool is_last = strstr(request->target, "after=x");
    return (struct reply){.headers = "Content-Type: application/json\r\n",
                          .body = is_last ? "{\"data\": [{\"id\": \"id1\"}]}"
                                          : "{\"data\": [{\"id\": \"id0\"}], \"cursor\": \"x\"}"};
}

static bool is_write(const struct request *request) {
    return strncmp(request->head, "GET ", 4) != 0;
}

static struct reply answer(const struct request *request) {
    if (is_write(request))
        return answer_write(request);
    if (strstr(request->target, "/file/"))
        return answer_download(request);
    return strstr(request->target, "/pages") ? answer_page(request) : (struct reply){0};
}

struct server *fault_api_start(void) {
    struct server *server = server_start();
    server_decide(server, answer);
    setenv("URL", server->url, 1);
    setenv("TEST_PROGRAM", text_of("/proc/%d/exe", getpid()), 1);
    return server;
}

struct stored fault_api_stored(struct server *server, size_t first_request) {
    struct stored stored = {0};
    for (size_t i = first_request; i < request_count(server); i++) {
        struct request request = request_at(server, i);
        if (!is_write(&request) || status_of_write(&request) != 200)
            continue;
        for (const char *id = request.body; (id = find_id(id)); id++) {
            if (strstr(record_at(id), "wrong"))
                continue;
            stored.times[id[2] - '0']++;
            stored.text[id[2] - '0'] = text_of("%s %s", request.target, record_at(id));
        }
    }
    return stored;
}
