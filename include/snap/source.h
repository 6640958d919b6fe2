// Buffered input from a file, a pipe or memory, gzipped or not. It never seeks.
#ifndef SNAP_SOURCE_H
#define SNAP_SOURCE_H

#include <snap/error.h>
#include <stddef.h>
#include <stdint.h>

// This many bytes past `end` may be read, so that parsers can load whole words. Their values mean nothing.
enum { SNAP_SOURCE_PADDING = 64 };

// Told now and then how many of the file's bytes were read. `total` is 0 for a pipe.
typedef struct snap_progress {
    void (*report)(void *context, uint64_t done, uint64_t total);
    void *context;
} snap_progress;

// The reader consumes bytes by moving `at` towards `end`.
typedef struct snap_source {
    const uint8_t *at, *end;
    uint64_t end_offset; // of `end`, in the unzipped input
    snap_progress progress;
    struct snap_source_state *state;
} snap_source;

// NULL or "-" is standard input. Messages don't name the file: the caller does.
bool snap_source_open(snap_source *source, const char *path, snap_error *error);
// Reads a copy of these bytes, as they are.
bool snap_source_open_memory(snap_source *source, const void *bytes, size_t size, snap_error *error);
void snap_source_close(snap_source *source);

// Reads on until `size` bytes are at hand, or the input ends; only a failed read is an error. It may move
// the bytes. Memory grows with what really arrives, not with `size`.
bool snap_source_fill(snap_source *source, size_t size, snap_error *error);

static inline size_t snap_source_available(const snap_source *source) {
    return (size_t)(source->end - source->at);
}

static inline uint64_t snap_source_offset(const snap_source *source) {
    return source->end_offset - snap_source_available(source);
}

#endif
