#include "output/parts_plan.h"
#include <snap/cursor.h>
#include <snap/units.h>

static inline void add_event(snap_piece *piece, const snap_cursor *cursor) {
    const uint64_t *counters = cursor->counters;
    uint64_t mixed = counters[0] + counters[1] * 1009 + counters[2] * 1000003 + counters[3] * 1000000007;
    piece->digest = (piece->digest ^ piece->digest >> 29 ^ mixed) * UINT64_C(0x9e3779b97f4a7c15);
    if (!piece->events++)
        piece->first = cursor->number;
}

// A device's cursor stands one event ahead of what has been dealt.
typedef struct lane {
    snap_cursor cursor;
    bool waiting; // the cursor has an event
    int64_t dealt;
    uint64_t counters[SNAP_METRICS]; // after that event
} lane;

// The lane with the earliest event, and the time up to which it stays so.
static lane *earliest(lane *lanes, size_t count, uint64_t *until) {
    lane *best = NULL;
    *until = UINT64_MAX;
    for (lane *each = lanes; each < lanes + count; each++) {
        if (!each->waiting)
            continue;
        lane *other = best && each->cursor.event.time >= best->cursor.event.time ? each : best;
        best = other == each ? best : each;
        if (other)
            *until = SNAP_MIN(*until, other->cursor.event.time);
    }
    return best;
}

static void deal(lane *lanes, size_t count, uint64_t events, snap_window *windows, snap_piece *pieces) {
    for (size_t i = 0; i < count; i++)
        windows[i].after = lanes[i].dealt;
    uint64_t until;
    for (lane *next; events && (next = earliest(lanes, count, &until));)
        do {
            add_event(&pieces[next - lanes], &next->cursor);
            next->dealt = next->cursor.number;
            memcpy(next->counters, next->cursor.counters, sizeof next->counters);
            next->waiting = snap_cursor_next(&next->cursor);
        } while (--events && next->waiting && next->cursor.event.time <= until);
    for (size_t i = 0; i < count; i++) {
        windows[i].until = lanes[i].dealt;
        memcpy(pieces[i].closing, lanes[i].counters, sizeof pieces[i].closing);
    }
}

bool snap_plan_parts(const snap_trace *whole, const snap_parts_options *options, snap_plan *plan,
                     snap_error *error) {
    size_t devices = whole->devices.count;
    uint64_t events = 0, most = options->max_events;
    for (size_t i = 0; i < devices; i++)
        events += whole->devices.at[i]->events;
    uint64_t parts = most ? events / most + (events % most > 0) : SNAP_MIN(options->parts, events);
    if (parts > SNAP_MAX_PARTS)
        return snap_fail(error, "that makes %s parts, and the limit is %s; ask for larger ones",
                         snap_readable_count(parts).text, snap_readable_count(SNAP_MAX_PARTS).text);
    plan->parts = (size_t)SNAP_MAX(parts, 1);
    lane *lanes = snap_calloc(devices, sizeof *lanes, error);
    if (!lanes || !(plan->windows = snap_calloc(plan->parts * devices, sizeof *plan->windows, error)) ||
        !(plan->pieces = snap_calloc(plan->parts * devices, sizeof *plan->pieces, error))) {
        free(lanes);
        return false;
    }
    for (size_t i = 0; i < devices; i++) {
        snap_cursor_open(&lanes[i].cursor, whole, whole->devices.at[i], error);
        lanes[i].dealt = lanes[i].cursor.number;
        memcpy(lanes[i].counters, lanes[i].cursor.counters, sizeof lanes[i].counters);
        lanes[i].waiting = snap_cursor_next(&lanes[i].cursor);
    }
    for (size_t i = 0; i < plan->parts; i++)
        deal(lanes, devices, most ? most : events / plan->parts + (i < events % plan->parts),
             plan->windows + i * devices, plan->pieces + i * devices);
    bool done = true;
    for (size_t i = 0; i < devices; i++)
        done = snap_cursor_close(&lanes[i].cursor) && done;
    free(lanes);
    return done;
}

void snap_plan_free(snap_plan *plan) {
    free(plan->windows);
    free(plan->pieces);
}

static bool check_device(const snap_trace *part, const snap_device *whole, const snap_piece *planned,
                         snap_error *error) {
    const snap_device *device = snap_trace_find(part, whole->number);
    snap_piece found = {0};
    if (device) {
        snap_cursor cursor;
        snap_cursor_open(&cursor, part, device, error);
        while (snap_cursor_next(&cursor))
            add_event(&found, &cursor);
        memcpy(found.closing, cursor.counters, sizeof found.closing);
        if (!snap_cursor_close(&cursor))
            return false;
    }
    bool same =
        found.digest == planned->digest && !memcmp(found.closing, planned->closing, sizeof found.closing);
    // No snapshot can hold the counters of a device that contradicts itself.
    return (found.events == planned->events && (same || whole->quality == SNAP_INCONSISTENT)) ||
           snap_fail(error,
                     "on device %s it doesn't replay to the counters of the whole; cut streams instead",
                     snap_name_device(whole->number).text);
}

bool snap_check_part(const snap_trace *whole, const snap_plan *plan, size_t part, const char *path,
                     snap_error *error) {
    snap_trace trace = {0};
    size_t devices = whole->devices.count;
    bool done = snap_load(&trace, path, &(snap_load_options){0}, error);
    for (size_t i = 0; done && i < devices; i++)
        done = check_device(&trace, whole->devices.at[i], &plan->pieces[part * devices + i], error);
    snap_trace_free(&trace);
    return done;
}
