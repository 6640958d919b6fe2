#include "snapshot/shortcut.h"

enum {
    READ_AHEAD = 16 << 10,
    MAX_RUN_SIZE = 8 << 10,       // a batch of 1,000 frames fits
    MAX_RUN_BYTES_KEPT = 2 << 20, // then they are forgotten, so that distinct stacks don't cost twice
    MEMO_REACH = MAX_STEPS * 2 + 2,
};

const uint8_t *snap_match_run(const uint8_t *at, const uint8_t *end) {
    uint32_t index;
    if (*at != OP_MARK) {
        const uint8_t *after = match_get(at, &index);
        return after && *after == OP_APPEND ? after + 1 : at;
    }
    end = at + SNAP_MIN(end - at, MAX_RUN_SIZE);
    for (at++; at && at < end; at = match_get(at, &index))
        if (*at == OP_APPENDS)
            return at + 1;
    return NULL;
}

// Rows go out before anything new is defined, so that the stream is the one that the machine alone would
// give.
static bool flush_batch(snap_shortcut *self) {
    self->failed = self->failed ||
                   (self->batched &&
                    !snap_taken_append(self->taken, self->device, self->batch, self->batched, self->error));
    self->batched = 0;
    return !self->failed;
}

// The value behind a handle, if it is of this kind, with room to note its meaning.
static snap_meaning *prepare_meaning(snap_shortcut *self, uint32_t handle, snap_value_kind kind,
                                     snap_value *value) {
    const snap_pickle *pickle = self->taken->schema->pickle;
    if (handle <= HANDLE_TAKEN || handle >= HANDLE_NODE ||
        snap_value_form(*value = pickle->handles.at[handle]) != kind || !flush_batch(self))
        return NULL;
    self->failed = !snap_extend(&self->meanings, (size_t)handle + 1, self->error);
    return self->failed ? NULL : &self->meanings.at[handle];
}

// What the schema rejects is left to the machine, which reports it in its place.
SNAP_RARE const snap_meaning *learn_word(snap_shortcut *self, uint32_t handle, snap_row_kind kind) {
    snap_value value;
    snap_event row;
    snap_meaning *meaning = prepare_meaning(self, handle, SNAP_VALUE_STRING, &value);
    if (!meaning || !snap_schema_word(self->taken->schema, kind, value, &row, self->error))
        return NULL;
    meaning->words[kind] = (uint8_t)(row.action + 1);
    meaning->name = row.name;
    return meaning;
}

SNAP_RARE snap_id learn_stack(snap_shortcut *self, uint32_t handle) {
    snap_value value;
    snap_meaning *meaning = prepare_meaning(self, handle, SNAP_VALUE_LIST, &value);
    return meaning ? meaning->stack = snap_schema_stack(self->taken->schema, value, self->error) : 0;
}

SNAP_RARE snap_id learn_frame(snap_shortcut *self, uint32_t handle) {
    snap_value value;
    snap_meaning *meaning = prepare_meaning(self, handle, SNAP_VALUE_DICT, &value);
    return meaning ? meaning->frame = snap_schema_frame(self->taken->schema, value, self->error) : 0;
}

static snap_id spell_stack(snap_shortcut *self, snap_text bytes) {
    snap_schema *schema = self->taken->schema;
    snap_id frames[MAX_RUN_SIZE / 2];
    size_t count = 0;
    const uint8_t *at = (const uint8_t *)bytes.at, *end = at + bytes.size;
    uint32_t index;
    for (at += bytes.size && *at == OP_MARK; at < end && (at = match_get(at, &index));) {
        uint32_t handle = snap_memo_get(&schema->pickle->memo, index);
        snap_id frame = handle < self->meanings.count ? self->meanings.at[handle].frame : 0;
        if (!frame && !(frame = learn_frame(self, handle)))
            return 0;
        frames[count++] = frame;
    }
    return flush_batch(self)
               ? snap_add_stack(&schema->trace->dictionary, (snap_ids){frames, count}, self->error)
               : 0;
}

static uint32_t add_run(snap_shortcut *self, snap_text bytes) {
    snap_run run = {.stack = spell_stack(self, bytes)};
    if (!run.stack)
        return 0;
    if ((self->run_bytes_size += bytes.size + sizeof run) > MAX_RUN_BYTES_KEPT) {
        snap_interner_free(&self->run_bytes);
        memset(self->predictions, 0, sizeof self->predictions);
        self->run_bytes_size = 0;
    }
    run.handle = snap_pickle_handle(self->taken->schema->pickle, snap_taken_value(TAKEN_STACK, run.stack),
                                    self->error);
    snap_id id = run.handle ? snap_intern(&self->run_bytes, bytes.at, bytes.size, self->error) : 0;
    self->failed = !id || !snap_extend(&self->runs, (size_t)id + 1, self->error) ||
                   !snap_extend(&self->meanings, (size_t)run.handle + 1, self->error);
    if (self->failed)
        return 0;
    run.bytes = snap_interned(&self->run_bytes, id);
    self->runs.at[id] = run;
    self->meanings.at[run.handle].stack = run.stack;
    return id;
}

SNAP_RARE uint32_t find_run(snap_shortcut *self, const uint8_t *at, const uint8_t *end) {
    const uint8_t *after = snap_match_run(at, end);
    if (!after)
        return 0;
    snap_text bytes = {(const char *)at, (size_t)(after - at)};
    snap_id id = snap_interner_find(&self->run_bytes, bytes.at, bytes.size);
    return id ? id : add_run(self, bytes);
}

// Where a row is being matched. The memo entries that it writes count once it is whole.
typedef struct matcher {
    const snap_memo *memo;
    const uint8_t *end; // a stack may reach this far and still leave room for the rest of a row
    uint32_t *tail;     // of the memo
    uint32_t *tail_base;
    uint64_t base_index; // of tail_base
} matcher;

SNAP_INLINE const uint8_t *match_next_put(matcher *place, const uint8_t *at) {
    return match_put(at, place->base_index + (uint64_t)(place->tail - place->tail_base));
}

SNAP_INLINE const uint8_t *match_stack(snap_shortcut *self, matcher *place, const uint8_t *at,
                                       snap_event *row) {
    if (*at != OP_EMPTY_LIST) {
        uint32_t index;
        if (SNAP_UNLIKELY(!(at = match_get(at, &index))))
            return NULL;
        uint32_t handle = snap_memo_get(place->memo, index);
        row->stack = handle < self->meanings.count ? self->meanings.at[handle].stack : 0;
        return SNAP_LIKELY(row->stack) || (row->stack = learn_stack(self, handle)) ? at : NULL;
    }
    // CPython stores the list in the memo before it fills it, and libtorch after.
    const uint8_t *after_put = match_next_put(place, ++at);
    at = after_put ? after_put : at;
    uint32_t *predicted = &self->predictions[(self->history + row->size) * UINT64_C(0x9e3779b97f4a7c15) >>
                                             (64 - PREDICTION_BITS)];
    const snap_run *run = &self->runs.at[*predicted];
    if (SNAP_UNLIKELY((run->bytes.size ? (ptrdiff_t)run->bytes.size > place->end - at ||
                                             memcmp(at, run->bytes.at, run->bytes.size) != 0
                                       : !run->stack || snap_match_run(at, place->end) != at))) {
        uint32_t id = find_run(self, at, place->end);
        if (!id)
            return NULL;
        *predicted = id;
        run = &self->runs.at[id];
    }
    self->history = self->history << 16 ^ run->stack * UINT64_C(0x10001);
    row->stack = run->stack;
    at += run->bytes.size;
    const uint8_t *after_late_put = after_put ? NULL : match_next_put(place, at);
    *place->tail = run->handle;
    place->tail += after_put || after_late_put;
    return after_late_put ? after_late_put : at;
}

SNAP_INLINE const uint8_t *match_word(snap_shortcut *self, const matcher *place, snap_row_kind kind,
                                      const uint8_t *at, snap_event *row) {
    uint32_t index;
    if (SNAP_UNLIKELY(!(at = match_get(at, &index))))
        return NULL;
    uint32_t handle = snap_memo_get(place->memo, index);
    const snap_meaning *meaning = handle < self->meanings.count ? &self->meanings.at[handle] : NULL;
    if (SNAP_UNLIKELY(!meaning || !meaning->words[kind]) && !(meaning = learn_word(self, handle, kind)))
        return NULL;
    row->action = (uint8_t)(meaning->words[kind] - 1);
    row->name = meaning->name;
    return at;
}

// Returns what follows the row, or NULL.
SNAP_INLINE const uint8_t *match_row(snap_shortcut *self, matcher *place, const snap_shape *shape,
                                     const uint8_t *at, snap_event *row) {
    *row = shape->row;
    for (const snap_step *step = shape->steps;; step++) {
        if (SNAP_UNLIKELY(((snap_load64(at) & step->mask[0]) ^ step->literal[0]) |
                          ((snap_load64(at + 8) & step->mask[1]) ^ step->literal[1])))
            return NULL;
        at += step->size;
        *place->tail = step->handle;
        place->tail += step->memoizes;
        if (step->field == STEP_NUMBER) {
            at = match_number(at, (uint64_t *)(void *)((char *)row + step->offset));
        } else if (step->field == STEP_WORD) {
            at = match_word(self, place, shape->kind, at, row);
        } else if (step->field == STEP_STACK) {
            at = match_stack(self, place, at, row);
        } else if (step->field == STEP_END) {
            // Only then is it sure that nothing more goes into the dict.
            return *at == OP_EMPTY_DICT || *at == OP_APPENDS || *at == OP_APPEND ? at : NULL;
        } else if (step->field == STEP_PUT) {
            at = match_next_put(place, at);
            place->tail++;
        }
        if (SNAP_UNLIKELY(!at))
            return NULL;
    }
}

// Matches rows of the current shape while they last, and returns whether there were any.
static bool match_rows(snap_shortcut *self) {
    snap_pickle *pickle = self->taken->schema->pickle;
    snap_source *source = pickle->source;
    const snap_shape *shape = &self->shapes[self->current];
    size_t room;
    uint32_t *tail = snap_memo_tail(&pickle->memo, &room);
    if (room <= MEMO_REACH || snap_source_available(source) <= 2 * (size_t)ROW_REACH ||
        shape->kind != snap_taken_kind(self->taken, self->device))
        return false;
    matcher place = {&pickle->memo, source->end - ROW_REACH, tail, tail, pickle->memo.top};
    const uint8_t *start = source->at, *at = start, *last_start = place.end - ROW_REACH;
    const uint32_t *last_tail = tail + room - MEMO_REACH;
    while (at < last_start && place.tail < last_tail) {
        size_t slot = self->batched;
        const uint8_t *after = match_row(self, &place, shape, at, &self->batch[slot]);
        if (SNAP_UNLIKELY(!after))
            break;
        at = after;
        if (SNAP_UNLIKELY(slot != self->batched))
            self->batch[0] = self->batch[slot];
        pickle->memo.count = pickle->memo.top = place.base_index + (uint64_t)(place.tail - tail);
        if (SNAP_UNLIKELY(++self->batched == SNAP_COUNT(self->batch)) && !flush_batch(self))
            break;
    }
    source->at = at;
    return at != start;
}

bool snap_shortcut_run(snap_shortcut *shortcut, snap_device *device, snap_error *error) {
    snap_pickle *pickle = shortcut->taken->schema->pickle;
    size_t shapes = SNAP_MIN(shortcut->shapes_learnt, SHAPES), first_shape = shortcut->current;
    if (!shapes || pickle->memo.overwrites)
        return true;
    shortcut->device = device;
    shortcut->error = error;
    uint64_t rows = device->events;
    if (!snap_extend(&shortcut->runs, 1, error) ||
        !snap_taken_anchor(shortcut->taken, pickle->memo.top, device, error))
        return false;
    for (size_t misses = 0; misses < shapes && *pickle->source->at == OP_EMPTY_DICT && !shortcut->failed;) {
        if (!snap_source_fill(pickle->source, READ_AHEAD, error))
            return false;
        if (match_rows(shortcut)) {
            first_shape = shortcut->current;
            // The anchor holds only while every row has a memo entry.
            misses = shortcut->shapes[first_shape].memoized ? 0 : shapes;
        } else {
            shortcut->current = (shortcut->current + 1) % shapes;
            misses++;
        }
    }
    shortcut->current = first_shape;
    bool ok = flush_batch(shortcut);
    shortcut->taken->anchors.count -= device->events == rows;
    shortcut->taken->anchored = pickle->memo.top;
    return ok;
}

void snap_shortcut_free(snap_shortcut *shortcut) {
    if (!shortcut)
        return;
    free(shortcut->meanings.at);
    free(shortcut->runs.at);
    snap_interner_free(&shortcut->run_bytes);
    free(shortcut);
}
