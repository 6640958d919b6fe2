// Loading any input: it is recognised by its content, and the stages that it lacks run in this process.
#ifndef SNAP_LOAD_H
#define SNAP_LOAD_H

#include <snap/replay.h>
#include <snap/source.h>

// Zeroed options are the defaults.
typedef struct snap_load_options {
    snap_replay_options replay;
    snap_progress progress;
    bool no_shortcuts; // for tests: see snap_unpickle and <snap/head_start.h>
} snap_load_options;

// Reads a pickle or a stream, gzipped or not, into an empty trace, which the caller frees even on failure.
// A NULL or "-" path is standard input. Messages start with the file's name.
bool snap_load(snap_trace *trace, const char *path, const snap_load_options *options, snap_error *error);
// The same without replay: the trace is raw, unless the input is a replayed stream.
bool snap_load_unreplayed(snap_trace *trace, const char *path, const snap_load_options *options,
                          snap_error *error);

#endif
