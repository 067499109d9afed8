/*
 * Content that a step has fetched for later steps. It stays in memory while it is small and its
 * store has room, and otherwise goes to a temporary file.
 */
#ifndef BR_ITEM_BODY_H
#define BR_ITEM_BODY_H

#include <batchrun/link.h>
#include <batchrun/promise.h>

#include <pthread.h>
#include <stdatomic.h>

#include "base/buf.h"
#include "base/fs.h"

/** What the bodies of one job share. It lives as long as any of them. */
struct br_body_store {
    atomic_uint refs;
    atomic_size_t held; /* bytes of memory, in finished bodies */
    pthread_mutex_t mutex;
    struct br_link files; /* bodies that have one; guarded by the mutex, like the next two */
    struct br_buf unwanted_files; /* the paths of released bodies, each with its terminator */
    bool closed;
    atomic_bool has_unwanted_files; /**< For br__body_store_sweep(). */
    unsigned mode;
    bool is_for_saving;
    char folder[];
};

struct br_body {
    atomic_uint refs;
    struct br_buf bytes; /**< The content, unless `path` is set. */
    char *path;          /**< Of its file, which is deleted with the body unless it was moved. */
    char *name;          /**< Owned. A file name whose extension tells the format; may be NULL. */
    const struct br_format *format;   /**< For a name that tells none; may be NULL. */
    const struct br_packing *packing; /**< The same. */
    char charset[48];                 /**< As the reply declares it, or "". */
    char *part; /**< Owned, and optional. A file that outlives the body unless that is finished. */
    uint64_t length;
    uint64_t largest; /**< Adding more than this fails as too large. */
    struct br_body_store *store;

    /* Private. */
    struct br_link link;
    size_t held;
    bool is_resumed;
    uint64_t resumed_at;

    /* Private to the writer that fills it on the loop. */
    struct br_body_writer *writer;
    struct br_promise *writing; /* the last block that went to its thread */
    struct br_waiter waiter;

    /* Private to whichever thread writes it. */
    struct br_buf block;      /* the bytes between those in the file and `bytes` */
    struct br_error *failure; /* of a write, after which the file is of no use */
    size_t unflushed;         /* bytes written since the disk was last asked to begin */
    int fd;
    bool is_unnamed; /* the file is not at `path` yet */
};

/** Files go to `folder`, or as private ones to the temporary folder. NULL when out of memory. */
struct br_body_store *br__body_store_new(const char *folder);

/** Deletes the files that are left, even those of a stuck thread, and lets go. Accepts NULL. */
void br__body_store_close(struct br_body_store *store);

/** Blocks. Deletes the files of released bodies. Releasing must not, since the loop does that. */
void br__body_store_sweep(struct br_body_store *store);

struct br_body_store *br__body_store_ref(struct br_body_store *store);
void br__body_store_release(struct br_body_store *store);

/** NULL when out of memory. Without a store, you fill in `bytes` or a `path` that stays. */
struct br_body *br__body_new(struct br_body_store *store);

/** An empty body with the name, the limit and the description of `model`. */
struct br_body *br__body_new_like(const struct br_body *model);

/** The error for a body of `length` bytes, if that is more than `largest`. */
struct br_error *br__body_check_length(uint64_t length, uint64_t largest);

/** Makes room for a body that is said to have `length` bytes. */
void br__body_expect(struct br_body *body, uint64_t length);

/** Adds to the bytes in memory. */
struct br_error *br__body_add(struct br_body *body, const char *bytes, size_t length);

/** If enough has been added, sets it aside. Then write that block before you take another. */
bool br__body_take_block(struct br_body *body);

/** Blocks. Another thread may add bytes meanwhile. */
struct br_error *br__body_write_block(struct br_body *body);

/** Blocks. A finished body holds no descriptor. */
struct br_error *br__body_finish(struct br_body *body);

/** The same if it needs no file, and else false. */
bool br__body_finish_in_memory(struct br_body *body);

/** Blocks. Puts an unfinished body in its file, and lets go of its memory and descriptor. */
struct br_error *br__body_pause(struct br_body *body);

/** Blocks. Lets go of the descriptor of a body that is given up. */
struct br_error *br__body_close(struct br_body *body);

/**
 * Goes on from byte `offset` of a paused body, or of its `part`. If those bytes are gone, the next
 * write fails as `changed`.
 */
void br__body_resume(struct br_body *body, uint64_t offset);

/**
 * Blocks. Puts a finished body in the file at its `path`, as open to others as the file at `model`
 * is if there is one. With `syncs`, it waits for the disk.
 */
struct br_error *br__body_write_out(struct br_body *body, const char *model, bool syncs,
                                    struct br_stamp *stamp);

/** Blocks. Renames the file of a body that is written out. Returns 0 or a negative errno. */
int br__body_move(struct br_body *body, const char *path);

/** Any thread. Both accept NULL. */
struct br_body *br__body_ref(struct br_body *body);
void br__body_release(struct br_body *body);

#endif
