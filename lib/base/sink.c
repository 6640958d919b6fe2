// Where a sink's bytes go: memory, a descriptor, or a file that gets its name once it is whole.
#include "base/bytes.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <snap/sink.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_SIZE = 128 << 10, PIPE_SIZE = 1 << 20 };

struct snap_sink_file {
    int descriptor;
    bool owned;
    char name[PATH_MAX];           // for messages
    char target[PATH_MAX];         // links resolved
    char temporary[PATH_MAX + 48]; // empty where the descriptor is the target itself
};

bool snap_sink_attach(snap_sink *sink, int descriptor, const char *name, snap_error *error) {
    *sink = (snap_sink){.file = snap_calloc(1, sizeof *sink->file, error)};
    if (!sink->file)
        return false;
    sink->file->descriptor = descriptor;
    (void)snprintf(sink->file->name, sizeof sink->file->name, "%s", name);
#ifdef F_SETPIPE_SZ
    // The stages of a pipe then wake each other far less often.
    (void)fcntl(descriptor, F_SETPIPE_SZ, PIPE_SIZE);
#endif
    return true;
}

static int open_beside_target(struct snap_sink_file *file) {
    const char *slash = strrchr(file->target, '/');
    int folder = slash ? (int)(slash + 1 - file->target) : 0;
    for (unsigned attempt = 0;; attempt++) {
        (void)snprintf(file->temporary, sizeof file->temporary, "%.*s.snap-%ld-%u.tmp", folder, file->target,
                       (long)getpid(), attempt);
        int descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

bool snap_sink_open(snap_sink *sink, const char *path, snap_error *error) {
    if (!path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return snap_sink_attach(sink, STDOUT_FILENO, "standard output", error);
    if (!snap_sink_attach(sink, -1, path, error))
        return false;
    struct snap_sink_file *file = sink->file;
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists || !realpath(path, file->target))
        memcpy(file->target, file->name, sizeof file->target);
    bool special = exists && !S_ISREG(old.st_mode);
    file->descriptor = special ? open(path, O_WRONLY | O_CLOEXEC) : open_beside_target(file);
    if (file->descriptor < 0) {
        snap_error_set(error, errno, "%s: cannot write", path);
        file->temporary[0] = '\0';
        snap_sink_free(sink);
        return false;
    }
    file->owned = true;
    if (exists && !special)
        (void)fchmod(file->descriptor, old.st_mode & 0777);
    return true;
}

const char *snap_sink_draft(const snap_sink *sink) {
    return sink->file && sink->file->temporary[0] ? sink->file->temporary : NULL;
}

bool snap_sink_is_terminal(const snap_sink *sink) {
    return sink->file && isatty(sink->file->descriptor);
}

bool snap_sink_check(const snap_sink *sink, snap_error *error) {
    if (!sink->failure)
        return true;
    if (sink->failure == ENOMEM || !sink->file)
        return snap_no_memory(error);
    snap_error_set(error, 0, "%s: cannot write: %s; %s", sink->file->name, strerror(sink->failure),
                   sink->failure == ENOSPC ? "free some space, or write elsewhere" : "try writing elsewhere");
    error->code = sink->failure;
    return false;
}

static void write_out(snap_sink *sink, const void *bytes, size_t size) {
    if (!sink->failure)
        sink->failure = snap_write_all(sink->file->descriptor, bytes, size);
}

static void drain(snap_sink *sink) {
    if (sink->file) {
        write_out(sink, sink->bytes, sink->size);
        sink->size = 0;
    }
}

bool snap_sink_flush(snap_sink *sink, snap_error *error) {
    drain(sink);
    return snap_sink_check(sink, error);
}

bool snap_sink_commit(snap_sink *sink, snap_error *error) {
    drain(sink);
    struct snap_sink_file *file = sink->file;
    if (!sink->failure && file && file->owned) {
        file->owned = false;
        if (close(file->descriptor) != 0 ||
            (file->temporary[0] && rename(file->temporary, file->target) != 0))
            sink->failure = errno;
        else
            file->temporary[0] = '\0';
    }
    return snap_sink_check(sink, error);
}

void snap_sink_free(snap_sink *sink) {
    if (sink->file && sink->file->owned)
        close(sink->file->descriptor);
    if (sink->file && sink->file->temporary[0])
        unlink(sink->file->temporary);
    free(sink->file);
    free(sink->bytes);
    *sink = (snap_sink){0};
}

bool snap_sink_text(snap_sink *sink, snap_text *text, snap_error *error) {
    if (!snap_sink_reserve(sink, 1) || sink->failure)
        return snap_no_memory(error);
    sink->bytes[sink->size] = '\0';
    *text = (snap_text){sink->bytes, sink->size};
    return true;
}

bool snap_sink_make_room(snap_sink *sink, size_t size) {
    drain(sink);
    size_t wanted = SNAP_MAX(sink->size + size + 1, sink->file ? BUFFER_SIZE : 256);
    snap_error ignored;
    if (!sink->failure && wanted > sink->capacity &&
        !snap_grow(&sink->bytes, &sink->capacity, wanted, 1, &ignored))
        sink->failure = ENOMEM;
    return !sink->failure;
}

void snap_put_slowly(snap_sink *sink, const void *bytes, size_t size) {
    if (sink->file && size >= BUFFER_SIZE / 2) {
        drain(sink);
        write_out(sink, bytes, size);
    } else if (size && snap_sink_make_room(sink, size)) {
        memcpy(sink->bytes + sink->size, bytes, size);
        sink->size += size;
    }
}
