#include "item/archive.h"

#include "base/error.h"
#include "stream/archive.h"

/* One item's archive, and all those inside it. */
struct walk {
    struct br_member_visitor *visitor;
    const struct br_content *top;
    struct br_allowance allowance;
    bool has_stopped;
};

/* One of those archives. */
struct level {
    struct br_content *content;
    struct br_archive *archive;
    struct br_budget *budget; /* for its members */
    struct br_buf path;       /* of the member at hand */
    struct br_buf held;       /* a zip that came as a stream */
    struct br_file held_file;
};

static struct br_error *walk_archive(struct walk *walk, struct br_content *content);

/* A zip lists its members at its end, so one that cannot seek is read into memory. */
static struct br_error *hold_zip(struct level *level) {
    struct br_reading *reading = &level->content->reading;
    reading->window = br__window_over(reading->window.stream, &level->held);
    struct br_error *err = br__reading_hold_whole(reading, 1);
    br__file_open_memory(&level->held_file, reading->window.text, reading->window.length);
    level->held_file.worker = reading->worker;
    /* A member that waited for memory which its own archive holds would wait for ever. */
    if (reading->loan.bytes || reading->loan.overdrawn)
        level->budget = NULL;
    return br_error_wrap(err, "cannot hold the zip archive in memory");
}

static struct br_error *open_archive(struct walk *walk, struct level *level) {
    const struct br_content *content = level->content;
    const struct br_file *file = content->file;
    if (content->format == &br__tar_format)
        return br__archive_open_tar(content->reading.window.stream, file->worker, &walk->allowance,
                                    &level->archive);
    if (!content->outer && !content->unpack.packing && (file->seekable || file->memory))
        return br__archive_open_zip(file, &walk->allowance, &level->archive);
    struct br_error *err = hold_zip(level);
    return err ? err : br__archive_open_zip(&level->held_file, &walk->allowance, &level->archive);
}

static struct br_error *read_member(struct walk *walk, struct level *level,
                                    struct br_content *content, struct br_stream *stream,
                                    const char *name) {
    const struct br_content *top = walk->top;
    content->counted.allowance = &walk->allowance;
    struct br_error *err = br__content_open(content, top->reader, level->budget, top->file, stream);
    if (!err && !content->format->is_archive)
        walk->has_stopped = !walk->visitor->read(walk->visitor, content, name);
    else if (!err && level->content == top)
        err = walk_archive(walk, content);
    else if (!err)
        err =
            br_error_new(BR_TOO_LARGE, "archives are nested deeper than the limit of one level; "
                                       "to accept this one unread, give it --format 'GLOB=bytes'");
    br__content_close(content);
    return err;
}

static struct br_error *take_member(struct walk *walk, struct level *level,
                                    struct br_member *member) {
    const struct br_glob_path *outer = &level->content->path;
    br__buf_clear(&level->path);
    br__buf_add_text(&level->path, outer->given);
    br__buf_add_char(&level->path, '/');
    size_t inside = level->path.length;
    br__buf_add_text(&level->path, member->name);
    const char *path = br__buf_text(&level->path);
    if (level->path.failed)
        return br_error_no_memory();

    struct br_content content = {.path = {.given = path,
                                          .below = path + (outer->below - outer->given),
                                          .inside = path + inside},
                                 .outer = walk->top};
    const char *name = path + strlen(walk->top->path.given) + 1;
    struct br_error *fault = NULL;
    if (br__filter_takes_member(walk->top->reader->filter, content.path, walk->top->path))
        fault = read_member(walk, level, &content, &member->stream, name);
    if (!walk->has_stopped && !br__archive_is_broken(level->archive))
        fault = br__error_first(br__archive_finish_member(level->archive), fault);
    if (fault)
        walk->has_stopped = !walk->visitor->fail(walk->visitor, fault, name);
    return NULL;
}

static struct br_error *walk_archive(struct walk *walk, struct br_content *content) {
    struct level level = {.content = content, .budget = content->reading.loan.budget};
    struct br_error *err = open_archive(walk, &level);
    while (!err && !walk->has_stopped && !br__archive_is_broken(level.archive)) {
        struct br_member *member = NULL;
        err = br__archive_next(level.archive, &member);
        if (!member)
            break;
        err = take_member(walk, &level, member);
    }
    br__archive_free(level.archive);
    br__buf_release(&level.path);
    br__buf_release(&level.held);
    return err;
}

struct br_error *br__content_each_member(struct br_content *content,
                                         struct br_member_visitor *visitor) {
    struct walk walk = {
        .visitor = visitor,
        .top = content,
        .allowance = {.stored = content->file, .max_size = content->reader->options.max_size}};
    return walk_archive(&walk, content);
}
