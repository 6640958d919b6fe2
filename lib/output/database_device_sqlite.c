// One device's events, blocks and segments as rows.
#include "output/database.h"
#include <snap/attribute.h>
#include <snap/cursor.h>

typedef struct import {
    snap_database *database;
    const snap_trace *trace;
    const snap_device *device;
    snap_device_name name;
    snap_attribution *attribution;
    const uint8_t *categories;
    int64_t *freed; // by block id: one more than the event that takes it out of `active`, or 0
    snap_state closing;
    snap_error *error;
} import;

static snap_cell pool_cell(const import *job, snap_id pool) {
    return snap_cell_text(snap_string(&job->trace->dictionary, pool));
}

static snap_cell flagged(const snap_event *event, unsigned flag, uint64_t number) {
    return snap_cell_if(event->flags & flag, snap_cell_unsigned(number));
}

static void add_event(const import *job, snap_rows *rows, int64_t number, const snap_event *event,
                      const uint64_t counters[SNAP_METRICS], const snap_block *block) {
    snap_rows_add(rows, (snap_cell[]){
                            snap_cell_signed(number),
                            flagged(event, SNAP_HAS_TIME, event->time - job->trace->origin),
                            snap_cell_text(snap_action_name(&job->trace->dictionary, event)),
                            flagged(event, SNAP_HAS_ADDRESS, event->address),
                            flagged(event, SNAP_HAS_SIZE, event->size),
                            snap_cell_if(block, snap_cell_unsigned(event->block_size)),
                            flagged(event, SNAP_HAS_STREAM, event->stream),
                            pool_cell(job, event->pool),
                            snap_cell_unsigned(counters[SNAP_REQUESTED]),
                            snap_cell_unsigned(counters[SNAP_ALLOCATED]),
                            snap_cell_unsigned(counters[SNAP_ACTIVE]),
                            snap_cell_unsigned(counters[SNAP_RESERVED]),
                            block ? snap_cell_unsigned(block->id) : snap_cell_absent(),
                            snap_cell_id(event->stack),
                            snap_cell_id(event->extras),
                            flagged(event, SNAP_HAS_DEVICE_FREE, event->device_free),
                        });
}

// pt-snap has each opening segment as an event with a negative id.
static void add_opening_segments(const import *job, snap_rows *rows) {
    const snap_state *state = &job->device->state;
    for (size_t i = 0; i < state->segments.count; i++) {
        const snap_segment *segment = &state->segments.at[i];
        snap_event event = {.action =
                                segment->flags & SNAP_EXPANDABLE ? SNAP_SEGMENT_MAP : SNAP_SEGMENT_ALLOC,
                            .flags = SNAP_HAS_ADDRESS | SNAP_HAS_SIZE | SNAP_HAS_STREAM,
                            .address = segment->address,
                            .size = segment->size,
                            .stream = segment->stream,
                            .pool = segment->pool,
                            .stack = segment->stack};
        add_event(job, rows, (int64_t)i - (int64_t)state->segments.count, &event, job->device->opening, NULL);
    }
}

static bool add_events(import *job, const snap_progress *progress) {
    snap_rows rows;
    snap_cursor cursor;
    snap_rows_open(&rows, job->database, "events_on_", job->name.text, job->error);
    add_opening_segments(job, &rows);
    snap_cursor_open(&cursor, job->trace, job->device, job->error);
    for (uint64_t count = 0; !rows.failed && snap_cursor_next(&cursor); count++) {
        add_event(job, &rows, cursor.number, &cursor.event, cursor.counters, cursor.block);
        if (cursor.block && cursor.block->state == SNAP_BLOCK_FREE)
            job->freed[cursor.block->id] = cursor.number + 1;
        if (progress->report && count % 65536 == 0)
            progress->report(progress->context, count, job->device->events);
    }
    bool done = snap_rows_close(&rows) && snap_cursor_state(&cursor, &job->closing);
    return snap_cursor_close(&cursor) && done;
}

static void add_block(const import *job, snap_rows *rows, const snap_block *block) {
    snap_rows_add(
        rows, (snap_cell[]){
                  snap_cell_signed(block->born < 0 ? -1 - (int64_t)block->id : block->born),
                  snap_cell_unsigned(block->id),
                  snap_cell_unsigned(block->address),
                  snap_cell_unsigned(block->size),
                  snap_cell_unsigned(block->block_size),
                  snap_cell_unsigned(block->stream),
                  pool_cell(job, block->pool),
                  snap_cell_signed(block->born),
                  snap_cell_if(block->died != SNAP_NEVER, snap_cell_signed(block->died)),
                  snap_cell_signed(job->freed[block->id] - 1),
                  snap_cell_string(snap_category_name(job->attribution->rules, job->categories[block->id])),
                  snap_cell_id(snap_block_site(job->attribution, block)),
                  snap_cell_id(block->stack),
                  snap_cell_id(block->extras),
              });
}

static bool add_blocks(const import *job) {
    snap_rows rows;
    snap_cursor cursor;
    snap_rows_open(&rows, job->database, "blocks_on_", job->name.text, job->error);
    for (size_t i = 0; i < job->device->state.blocks.count; i++)
        add_block(job, &rows, &job->device->state.blocks.at[i]);
    snap_cursor_open(&cursor, job->trace, job->device, job->error);
    while (!rows.failed && snap_cursor_next(&cursor))
        if (cursor.block && cursor.event.action == SNAP_ALLOC)
            add_block(job, &rows, cursor.block);
    bool done = snap_rows_close(&rows);
    return snap_cursor_close(&cursor) && done;
}

static bool add_segments(const import *job) {
    const snap_state *state = &job->closing;
    snap_rows rows;
    snap_rows_open(&rows, job->database, "segments", "", job->error);
    for (size_t i = 0, next = 0; i < state->segments.count; i++) {
        const snap_segment *segment = &state->segments.at[i];
        uint64_t allocated = 0, active = 0;
        for (;
             next < state->blocks.count && state->blocks.at[next].address < segment->address + segment->size;
             next++) {
            allocated += snap_block_bytes(&state->blocks.at[next], SNAP_ALLOCATED);
            active += snap_block_bytes(&state->blocks.at[next], SNAP_ACTIVE);
        }
        snap_rows_add(&rows,
                      (snap_cell[]){snap_cell_device(job->device->number),
                                    snap_cell_unsigned(segment->address), snap_cell_unsigned(segment->size),
                                    snap_cell_unsigned(segment->stream), pool_cell(job, segment->pool),
                                    snap_cell_unsigned((segment->flags & SNAP_EXPANDABLE) != 0),
                                    snap_cell_unsigned(allocated), snap_cell_unsigned(active),
                                    snap_cell_id(segment->stack), snap_cell_id(segment->extras)});
    }
    return snap_rows_close(&rows);
}

bool snap_import_device(snap_database *database, snap_view *view, const snap_progress *progress,
                        snap_error *error) {
    const snap_device *device = view->device;
import job = {database, & view->input->trace, device, snap_name_device(device->number), & view->input->attribution, .error = error };
    bool done = snap_origins(job.attribution, error) &&
                (job.categories = snap_categories_of(job.attribution, device->number, error)) &&
                (job.freed = snap_calloc(device->block_ids, sizeof *job.freed, error)) &&
                snap_tables_add_device(database, device->number, error) && add_events(&job, progress) &&
                add_blocks(&job) && add_segments(&job);
    free(job.freed);
    snap_state_free(&job.closing);
    return done;
}
