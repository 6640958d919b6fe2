// The model's state: how it opens, and what is kept beside the free sets.
#include "allocator/model.h"

bool snap_model_restock(snap_model *model) {
    enum { BATCH = 64 };
    size_t first = model->pieces.count;
    if (first > UINT32_MAX - BATCH ? !snap_no_memory(model->error)
                                   : !snap_extend(&model->pieces, first + BATCH, model->error)) {
        model->failed = true;
        return false;
    }
    model->pieces.at[0].state = SNAP_PIECE_VACANT;
    for (size_t piece = first + BATCH - 1; piece >= SNAP_MAX(first, 1); piece--)
        snap_model_vacate(model, (uint32_t)piece);
    return true;
}

uint32_t snap_model_add_segment(snap_model *model, snap_extent extent, uint32_t set, bool expandable) {
    uint32_t piece = snap_model_new_piece(model), age = (uint32_t)model->bases.count;
    if (!piece || !snap_push(&model->bases, extent.address, model->error) ||
        !snap_tree_put(&model->segments, extent.address, extent.address + extent.size, piece, model->error)) {
        model->failed = true;
        return 0;
    }
    model->pieces.at[piece] = (snap_piece){.size = extent.size,
                                           .rank = model->ties_by_age ? model->next_rank : extent.address,
                                           .address = extent.address,
                                           .set = set,
                                           .segment = age,
                                           .state = expandable ? SNAP_PIECE_UNMAPPED : SNAP_BLOCK_FREE,
                                           .expandable = expandable};
    model->next_rank += extent.size;
    return piece;
}

uint64_t snap_model_page_space(const snap_model *model, uint64_t address, uint32_t set) {
    // PyTorch takes 9/8 of the card, which the file doesn't give. Any size that is ample has the same effect.
    uint64_t size = SNAP_MAX(model->workload->device->peaks[SNAP_RESERVED].bytes * 2, UINT64_C(1) << 37);
    size = SNAP_MIN(size, SNAP_MAX_BYTES) + model->workload->largest_request * 2;
    const snap_tree_entry *above = snap_tree_ceiling(&model->segments, address, 0);
    if (above)
        size = SNAP_MIN(size, above->major - address);
    uint64_t page = snap_model_page(model, set);
    return size / page * page;
}

uint32_t snap_model_find(const snap_model *model, uint64_t address) {
    const snap_tree_entry *segment = snap_tree_floor(&model->segments, address, UINT64_MAX);
    uint32_t piece = segment && address < segment->minor ? (uint32_t)segment->value : 0;
    while (piece && address - model->pieces.at[piece].address >= model->pieces.at[piece].size)
        piece = model->pieces.at[piece].next;
    return piece;
}

void snap_model_list_unmapped(snap_model *model, uint32_t piece) {
    const snap_piece *pages = &model->pieces.at[piece];
    model->failed |= !snap_tree_put(&model->unmapped, pages->set, pages->address, piece, model->error);
}

// Cuts `extent` out of a piece that holds it and is in no set, and returns it; or 0.
static uint32_t carve(snap_model *model, uint32_t piece, snap_extent extent) {
    uint64_t skipped = extent.address - model->pieces.at[piece].address;
    if (skipped)
        piece = snap_model_split(model, piece, skipped);
    return piece && (extent.size == model->pieces.at[piece].size ||
                     snap_model_split(model, piece, extent.size))
               ? piece
               : 0;
}

static bool holds(const snap_piece *piece, unsigned state, snap_extent extent) {
    uint64_t offset = extent.address - piece->address;
    return piece->state == state && extent.size && offset < piece->size &&
           extent.size <= piece->size - offset;
}

uint32_t snap_model_place(snap_model *model, uint64_t address, uint64_t size) {
    uint32_t piece = snap_model_find(model, address);
    if (!holds(&model->pieces.at[piece], SNAP_BLOCK_FREE, (snap_extent){address, size}))
        return 0;
    snap_model_uncache(model, piece);
    if (!(piece = carve(model, piece, (snap_extent){address, size})))
        return 0;
    snap_piece *pieces = model->pieces.at;
    pieces[piece].state = SNAP_BLOCK_ALLOCATED;
    if (pieces[pieces[piece].previous].state == SNAP_BLOCK_FREE)
        snap_model_cache(model, pieces[piece].previous);
    if (pieces[pieces[piece].next].state == SNAP_BLOCK_FREE)
        snap_model_cache(model, pieces[piece].next);
    return piece;
}

void snap_model_defer(snap_model *model, uint32_t slot) {
    model->pieces.at[model->slots[slot]].state = SNAP_BLOCK_PENDING;
    if (model->waiting.count > 2 * model->workload->slots) {
        model->waiting.count = 0;
        for (uint32_t other = 0; other < model->workload->slots; other++)
            if (other != slot && model->pieces.at[model->slots[other]].state == SNAP_BLOCK_PENDING)
                model->waiting.at[model->waiting.count++] = other;
    }
    model->failed |= !snap_push(&model->waiting, slot, model->error);
}

static bool overlapping(snap_model *model) {
    return snap_fail(model->error,
                     "device %s opens with blocks or segments that don't fit together; run what-if "
                     "on the snapshot itself",
                     snap_name_device(model->workload->device->number).text);
}

static uint32_t set_of(const snap_model *model, size_t index) {
    unsigned flags = model->workload->device->state.segments.at[index].flags;
    return model->workload->opening_families.at[index] * SNAP_FAMILY_SETS +
           (flags & SNAP_SMALL ? SNAP_SET_SMALL : 0) +
           (flags & SNAP_EXPANDABLE && !model->settings.expandable ? SNAP_SET_ASIDE : 0);
}

// The address space of the expandable segments from `index` on that share one.
static uint32_t open_page_space(snap_model *model, size_t index, uint64_t taken) {
    const snap_state *opening = &model->workload->device->state;
    const snap_segment *first = &opening->segments.at[index], *last = first;
    uint32_t set = set_of(model, index);
    while (++index < opening->segments.count && set_of(model, index) == set &&
           last[1].flags & SNAP_EXPANDABLE)
        last++;
    uint64_t base = model->workload->families.at[set / SNAP_FAMILY_SETS].first_page[set & SNAP_SET_SMALL];
    if (base < taken || base > first->address)
        base = first->address;
    uint64_t end = last->address + last->size, page = snap_page_size(&model->settings, first->flags);
    uint64_t more = snap_model_page_space(model, end, set);
    if (index < opening->segments.count) {
        uint32_t other = set_of(model, index);
        uint64_t limit =
            model->workload->families.at[other / SNAP_FAMILY_SETS].first_page[other & SNAP_SET_SMALL];
        limit = limit >= end ? SNAP_MIN(limit, last[1].address) : SNAP_MAX(last[1].address, end);
        more = SNAP_MIN(more, (limit - end) / page * page);
    }
    return snap_model_add_segment(model, (snap_extent){base, end + more - base}, set, true);
}

// Leaves the pieces out of their sets.
static bool open_pieces(snap_model *model) {
    const snap_state *opening = &model->workload->device->state;
    uint32_t unmapped = 0, slot = 0;
    uint64_t taken = 0;
    for (size_t i = 0; i < opening->segments.count; i++) {
        const snap_segment *segment = &opening->segments.at[i];
        snap_extent extent = {segment->address, segment->size};
        uint32_t piece;
        if (!extent.size || extent.address < taken)
            return overlapping(model);
        if (segment->flags & SNAP_EXPANDABLE) {
            if (!holds(&model->pieces.at[unmapped], SNAP_PIECE_UNMAPPED, extent) || extent.address == taken) {
                const snap_piece *rest = &model->pieces.at[unmapped];
                unmapped = open_page_space(model, i, SNAP_MAX(taken, rest->address + rest->size));
            }
            if (!unmapped)
                return false;
            if (!holds(&model->pieces.at[unmapped], SNAP_PIECE_UNMAPPED, extent))
                return overlapping(model);
            piece = carve(model, unmapped, extent);
            unmapped = model->pieces.at[piece].next;
        } else {
            piece = snap_model_add_segment(model, extent, set_of(model, i), false);
        }
        if (!piece)
            return false;
        model->pieces.at[piece].state = SNAP_BLOCK_FREE;
        model->reserved += extent.size;
        taken = extent.address + extent.size;
        for (; slot < opening->blocks.count && opening->blocks.at[slot].address < taken; slot++) {
            const snap_block *block = &opening->blocks.at[slot];
            if (!holds(&model->pieces.at[piece], SNAP_BLOCK_FREE,
                       (snap_extent){block->address, block->block_size}))
                return overlapping(model);
            if (!(piece = model->slots[slot] =
                      carve(model, piece, (snap_extent){block->address, block->block_size})))
                return false;
            model->pieces.at[piece].state = SNAP_BLOCK_ALLOCATED;
            if (block->state == SNAP_BLOCK_PENDING)
                snap_model_defer(model, slot);
            piece = model->pieces.at[piece].next;
        }
    }
    return slot == opening->blocks.count || overlapping(model);
}

bool snap_model_open(snap_model *model) {
    const snap_workload *workload = model->workload;
    snap_error *error = model->error;
    model->lowest_address = workload->lowest_address;
    if (!(model->slots = snap_calloc(workload->slots, sizeof *model->slots, error)) ||
        !(model->sets =
              snap_calloc(workload->families.count * SNAP_FAMILY_SETS, sizeof *model->sets, error)) ||
        !(model->demands = snap_calloc(workload->requests.count, sizeof *model->demands, error)) ||
        !snap_model_restock(model) || !open_pieces(model))
        return false;
    for (size_t i = 0; i < workload->requests.count; i++) {
        const snap_request *request = &workload->requests.at[i];
        uint64_t rounded = snap_round_request(&model->settings, request->size);
        model->demands[i] =
            (snap_demand){rounded, request->family * SNAP_FAMILY_SETS + (rounded <= SNAP_SMALL_LIMIT),
                          workload->families.at[request->family].unsplit};
    }
    for (uint32_t piece = 1; piece < model->pieces.count; piece++)
        if (model->pieces.at[piece].state == SNAP_BLOCK_FREE)
            snap_model_cache(model, piece);
        else if (model->pieces.at[piece].state == SNAP_PIECE_UNMAPPED)
            snap_model_list_unmapped(model, piece);
    model->most_reserved = model->reserved;
    return !model->failed;
}

void snap_model_close(snap_model *model) {
    free(model->slots);
    free(model->sets);
    free(model->demands);
    free(model->pieces.at);
    free(model->waiting.at);
    free(model->bases.at);
    snap_tree_free(&model->segments);
    snap_tree_free(&model->unmapped);
}
