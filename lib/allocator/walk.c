// The path that nearly every event takes. A node's `tag` is its block's id.
#include "allocator/walk.h"

#include <snap/raw.h>

// The size that the settings give, or 0 where there is more to think about.
static inline uint64_t plain_size(snap_walk *walk, uint32_t node, uint64_t request) {
    const snap_node *block = &walk->space.nodes.at[node];
    if (walk->mode != SNAP_WALK_TRUST || walk->verbatim || block->state != SNAP_BLOCK_FREE ||
        request > block->size || node == walk->fresh || snap_walk_has_tail(walk, block->previous))
        return 0;
    uint64_t rounded = snap_round_request(&walk->settings, request);
    if (!snap_block_serves(&walk->settings, rounded, block->size) ||
        (rounded <= SNAP_SMALL_LIMIT) != !!(block->flags & SNAP_SMALL) ||
        (rounded != request && request % SNAP_MIN_BLOCK == 0 && walk->survey->has_private_pool))
        return 0;
    walk->mode_matters |= !block->flags & (block->size - rounded - 1 < SNAP_SMALL_LIMIT);
    walk->mixes_modes |= block->flags & SNAP_EXPANDABLE && !walk->settings.expandable;
    return snap_block_size(&walk->settings, rounded, block->size, block->flags);
}

static inline bool walk_alloc(snap_walk *walk, snap_event *event) {
    uint32_t node = snap_map_get(&walk->space.by_address, event->address);
    uint64_t size = node ? plain_size(walk, node, event->size) : 0;
    if (size ? !snap_walk_occupy(walk, node, event->size, size) : !(node = snap_walk_place(walk, event)))
        return false;
    walk->last = node;
    if (!walk->built)
        return true;
    snap_node *block = &walk->space.nodes.at[node];
    event->block_size = block->size;
    event->pool = block->pool;
    event->flags |= block->flags & SNAP_SMALL;
    block->slot = snap_builder_alloc(&walk->builder, event);
    return true;
}

static inline bool walk_free(snap_walk *walk, const snap_event *event) {
    const snap_node *last = &walk->space.nodes.at[walk->last];
    uint32_t node = last->address == event->address && snap_node_is_live(last)
                        ? walk->last
                        : snap_map_get(&walk->space.by_address, event->address);
    snap_node *block = &walk->space.nodes.at[node];
    bool completes = event->action == SNAP_FREE_COMPLETED;
    if (block->state != SNAP_BLOCK_ALLOCATED && !(completes && block->state == SNAP_BLOCK_PENDING))
        return snap_walk_stop(walk, "frees a block that isn't allocated");
    if (block->request != event->size && event->flags & SNAP_HAS_SIZE)
        return snap_walk_stop(walk, "frees a block of another size than was allocated there");
    bool release = completes || walk->survey->lacks_completions;
    if (walk->built)
        snap_builder_free(&walk->builder, event, block->slot, release);
    walk->last = node;
    block->state = SNAP_BLOCK_PENDING;
    if (!release)
        return true;

    if (walk->mode == SNAP_WALK_APPLY) {
        walk->less -= walk->evidence->blocks.at[block->tag].less;
        walk->more -= walk->evidence->blocks.at[block->tag].more;
    } else if (snap_walk_has_tail(walk, node) && !snap_walk_settle_tail(walk, node, false)) {
        return false;
    }
    walk->active -= block->size;
    walk->live_blocks--;
    snap_space_release(&walk->space, node);
    return true;
}

static bool walk_other(snap_walk *walk, snap_event *event) {
    if (snap_action_reserves(event->action) || snap_action_unreserves(event->action)) {
        if (!snap_walk_segment(walk, event))
            return false;
    } else if (event->action == SNAP_SNAPSHOT && !snap_walk_check_reading(walk, event->size)) {
        return false;
    }
    if (walk->built)
        snap_builder_event(&walk->builder, event);
    return true;
}

static bool walk_chunk(snap_walk *walk, snap_event *events, size_t count) {
    for (snap_event *event = events; event < events + count; event++, walk->number++) {
        walk->time_goes_back |= event->time < walk->time;
        walk->time = event->time;
        if (!(event->action == SNAP_ALLOC            ? walk_alloc(walk, event)
              : event->action <= SNAP_FREE_COMPLETED ? walk_free(walk, event)
                                                     : walk_other(walk, event)))
            return false;
        if (walk->mode == SNAP_WALK_APPLY)
            walk->most_unused = SNAP_MAX(walk->most_unused, walk->reserved - walk->active);
    }
    return !walk->builder.failed;
}

static bool walk_chunks(snap_walk *walk) {
    snap_raw_reader reader = {.trace = walk->survey->trace, .device = walk->survey->raw};
    bool going = true;
    for (size_t chunk = 0; going && chunk < reader.device->chunks.count; chunk++)
        going = snap_raw_read(&reader, chunk, walk->error) &&
                walk_chunk(walk, reader.events.at, reader.events.count);
    snap_raw_reader_free(&reader);
    return going;
}

snap_outcome snap_walk_events(snap_walk *walk) {
    walk->outcome = SNAP_WALK_FAILED; // unless whatever stops it says otherwise
    walk->verbatim = walk->survey->raw->number == SNAP_HOST;
    if (snap_space_stock(&walk->space, walk->error) && snap_walk_open_segments(walk) &&
        snap_walk_open_blocks(walk)) {
        walk->opened = true;
        if (walk->built)
            snap_builder_open(&walk->builder, walk->built, -1, walk->error);
        if (walk_chunks(walk) && snap_walk_check_dump(walk))
            walk->outcome = walk->corrected ? SNAP_CORRECTED : SNAP_AGREES;
        if (walk->built && !snap_builder_close(&walk->builder))
            walk->outcome = SNAP_WALK_FAILED;
    }
    snap_space_free(&walk->space);
    free(walk->restores.at);
    return walk->outcome;
}
