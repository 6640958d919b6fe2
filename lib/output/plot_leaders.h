// The largest groups of a device, and what they hold as it runs. Failures go to the figure.
#ifndef SNAP_OUTPUT_PLOT_LEADERS_H
#define SNAP_OUTPUT_PLOT_LEADERS_H

#include "output/plot_parts.h"

typedef struct snap_leaders {
    snap_groups groups;
    SNAP_VECTOR(size_t) places; // in groups.list, largest first; a place in this list is a row
    SNAP_VECTOR(size_t) rows;   // beside groups.list; places.count for the others
    size_t others;              // groups that measure something, but don't lead
} snap_leaders;

// Finds the groups that are largest by a measure: --top of them, else `usual`. False if there are none, and
// on failure. Free it either way.
bool snap_find_leaders(const snap_plotter *plotter, snap_measure measure, size_t usual,
                       snap_leaders *leaders);
void snap_leaders_free(snap_leaders *leaders);

uint64_t snap_measure_of(const snap_group *group, snap_measure measure);
// Adds a series with a leader's names.
snap_series *snap_leader_series(const snap_plotter *plotter, snap_panel *panel, const snap_leaders *leaders,
                                size_t row, snap_shape shape);
// Such as "bytes allocated", and "by site".
const char *snap_measure_title(const snap_plotter *plotter, snap_measure measure);
const char *snap_grouping_title(const snap_plotter *plotter);

typedef struct snap_holding {
    uint64_t bytes;
    size_t row;
} snap_holding;

// A cursor that knows each row's part of the counter.
typedef struct snap_holdings {
    snap_cursor cursor;
    uint64_t *held; // by row; the others are last
    size_t row;     // of the event's block

    const snap_plotter *plotter;
    snap_leaders *leaders;
    SNAP_VECTOR(snap_holding) slots;
} snap_holdings;

// Close it even on failure.
bool snap_holdings_open(snap_holdings *holdings, const snap_plotter *plotter, snap_leaders *leaders);
void snap_holdings_close(snap_holdings *holdings);

static inline bool snap_holdings_update(snap_holdings *holdings, const snap_block *block, size_t slot,
                                        bool is_new) {
    if (is_new) {
        snap_leaders *leaders = holdings->leaders;
        snap_error *error = holdings->plotter->figure->error;
        const snap_group *group = snap_group_of(&leaders->groups, block, error);
        if (!group || !snap_extend(&holdings->slots, slot + 1, error))
            return snap_plot_check(holdings->plotter, false);
        size_t place = (size_t)(group - leaders->groups.list.at);
        holdings->slots.at[slot] =
            (snap_holding){0, place < leaders->rows.count ? leaders->rows.at[place] : leaders->places.count};
    }
    snap_holding *holding = &holdings->slots.at[slot];
    uint64_t bytes = snap_block_bytes(block, holdings->plotter->options->metric);
    holdings->row = holding->row;
    holdings->held[holding->row] += bytes - holding->bytes;
    holding->bytes = bytes;
    return true;
}

// As snap_cursor_next.
static inline bool snap_holdings_next(snap_holdings *holdings) {
    snap_cursor *cursor = &holdings->cursor;
    return snap_cursor_next(cursor) &&
           (!cursor->block ||
            snap_holdings_update(holdings, cursor->block, cursor->slot, cursor->event.action == SNAP_ALLOC));
}

#endif
