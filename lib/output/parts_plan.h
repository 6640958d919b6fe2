// Where the parts of a trace begin and end, and what each must replay to.
#ifndef SNAP_OUTPUT_PARTS_PLAN_H
#define SNAP_OUTPUT_PARTS_PLAN_H

#include <snap/parts.h>
#include <snap/slice.h>

// What one part holds of one device.
typedef struct snap_piece {
    uint64_t events;
    int64_t first;                  // its first event, if it has any
    uint64_t digest;                // of the counters after each event
    uint64_t closing[SNAP_METRICS]; // the counters after the last
} snap_piece;

// Each array has the devices of the first part, then those of the second, and so on.
typedef struct snap_plan {
    size_t parts;
    snap_window *windows;
    snap_piece *pieces;
} snap_plan;

// Deals the events out in order of time, so that a part is the same stretch of the job on every device. The
// caller frees the plan even on failure.
bool snap_plan_parts(const snap_trace *whole, const snap_parts_options *options, snap_plan *plan,
                     snap_error *error);
void snap_plan_free(snap_plan *plan);

// Fails unless the file at `path` replays to the counters that the whole has in this part.
bool snap_check_part(const snap_trace *whole, const snap_plan *plan, size_t part, const char *path,
                     snap_error *error);

#endif
