// Replay: from what a snapshot says to what the allocator's counters were.
#ifndef SNAP_REPLAY_H
#define SNAP_REPLAY_H

#include <snap/trace.h>

typedef struct snap_head_start snap_head_start;

typedef struct snap_replay_options {
    bool has_pad;                // else it is inferred
    uint64_t pad;                // bytes that the allocator adds to each request
    snap_head_start *head_start; // may be NULL
} snap_replay_options;

// Turns a raw trace into a replayed one, in place.
bool snap_replay(snap_trace *trace, const snap_replay_options *options, snap_error *error);

#endif
