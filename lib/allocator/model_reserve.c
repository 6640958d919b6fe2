// Getting memory from the device, when no cached block serves a request.
#include "allocator/model.h"

static bool is_vacant(const snap_model *model, snap_extent extent) {
    const snap_tree_entry *below = snap_tree_floor(&model->segments, extent.address + extent.size, 0);
    return extent.size && (!below || below->minor <= extent.address);
}

// The address space that the model sets aside for pages is only a guess, which yields to a recorded address.
static void make_way(snap_model *model, uint64_t address) {
    const snap_tree_entry *below = snap_tree_floor(&model->segments, address, 0);
    if (!below || below->minor <= address || !model->pieces.at[below->value].expandable)
        return;
    snap_tree_entry space = *below;
    snap_piece *last = &model->pieces.at[snap_model_find(model, address)];
    uint64_t page = snap_model_page(model, last->set), size = (address - last->address) / page * page;
    if (last->state != SNAP_PIECE_UNMAPPED || last->next || !size)
        return;
    last->size = size;
    snap_tree_remove(&model->segments, space.major, space.minor);
    model->failed |=
        !snap_tree_put(&model->segments, space.major, last->address + size, space.value, model->error);
}

// As the driver gives them. Where a recording's own addresses leave no room below, they start over far above.
static uint64_t descend(snap_model *model, uint64_t size) {
    if (model->lowest_address < size + SNAP_SMALL_SEGMENT)
        model->lowest_address = UINT64_MAX / 4 * 3;
    return model->lowest_address = (model->lowest_address - size) / SNAP_SMALL_SEGMENT * SNAP_SMALL_SEGMENT;
}

static bool has_room(const snap_model *model, uint64_t size) {
    return model->reserved + size <= model->card.capacity;
}

static void count_reserved(snap_model *model, snap_action action, uint32_t piece) {
    model->reserved += model->pieces.at[piece].size;
    model->most_reserved = SNAP_MAX(model->most_reserved, model->reserved);
    model->device_allocations++;
    snap_model_tell(model, action, piece, 0);
}

static uint32_t open_segment(snap_model *model, uint64_t size, uint32_t set) {
    if (!has_room(model, size))
        return 0;
    const snap_workload *workload = model->workload;
    snap_extent extent = {0};
    if (model->recorded_segments < workload->segments.count)
        extent = workload->segments.at[model->recorded_segments++];
    if (extent.size == size)
        make_way(model, extent.address);
    if (extent.size != size || !is_vacant(model, extent)) {
        model->recorded_segments = workload->segments.count;
        extent = (snap_extent){descend(model, size), size};
    }
    uint32_t piece = snap_model_add_segment(model, extent, set, false);
    if (piece)
        count_reserved(model, SNAP_SEGMENT_ALLOC, piece);
    return piece;
}

static bool is_available(const snap_piece *piece) {
    return piece->state == SNAP_BLOCK_FREE || piece->state == SNAP_PIECE_UNMAPPED;
}

// The lowest run of free and unmapped pieces that is long enough and holds an unmapped one.
static uint32_t find_page_space(snap_model *model, const snap_demand *demand) {
    const snap_piece *pieces = model->pieces.at;
    for (const snap_tree_entry *entry = snap_tree_ceiling(&model->unmapped, demand->set, 0);
         entry && entry->major == demand->set; entry = snap_tree_next(&model->unmapped, entry)) {
        uint32_t first = (uint32_t)entry->value;
        if (is_available(&pieces[pieces[first].previous]))
            first = pieces[first].previous;
        uint64_t room = 0;
        for (uint32_t at = first; room < demand->rounded && is_available(&pieces[at]); at = pieces[at].next)
            room += pieces[at].size;
        if (room >= demand->rounded)
            return first;
    }
    snap_extent extent = {model->recorded_address, 0};
    if (model->workload->recorded.expandable && extent.address) {
        make_way(model, extent.address);
        extent.size = snap_model_page_space(model, extent.address, demand->set);
    }
    if (extent.size < demand->rounded || !is_vacant(model, extent)) {
        extent.size = snap_model_page_space(model, UINT64_MAX, demand->set);
        extent.address = descend(model, extent.size);
    }
    uint32_t piece = snap_model_add_segment(model, extent, demand->set, true);
    if (piece)
        snap_model_list_unmapped(model, piece);
    return piece;
}

// Maps the first pages of an unmapped piece, and returns the cached piece that they join; or 0.
static uint32_t map_pages(snap_model *model, uint32_t piece, uint64_t wanted) {
    snap_piece pages = model->pieces.at[piece];
    uint64_t page = snap_model_page(model, pages.set);
    uint64_t size = SNAP_MIN((wanted + page - 1) / page * page, pages.size);
    if (!has_room(model, size))
        return 0;
    if (size < pages.size) {
        uint32_t rest = snap_model_split(model, piece, size);
        if (!rest)
            return 0;
        snap_model_list_unmapped(model, rest);
    }
    snap_tree_remove(&model->unmapped, pages.set, pages.address);
    count_reserved(model, SNAP_SEGMENT_MAP, piece);
    return snap_model_free(model, piece);
}

static uint32_t expand(snap_model *model, const snap_demand *demand) {
    uint32_t piece = find_page_space(model, demand);
    if (model->pieces.at[piece].state == SNAP_PIECE_UNMAPPED)
        piece = map_pages(model, piece, demand->rounded);
    while (piece && model->pieces.at[piece].size < demand->rounded)
        piece =
            map_pages(model, model->pieces.at[piece].next, demand->rounded - model->pieces.at[piece].size);
    if (piece)
        snap_model_uncache(model, piece);
    return piece;
}

// A memory fraction is tested against the ordinary segment, whatever is then mapped.
static uint32_t reserve(snap_model *model, const snap_demand *demand, uint64_t limit) {
    uint64_t size = snap_segment_size(&model->settings, demand->rounded);
    if (model->failed || model->reserved + size > limit)
        return 0;
    return model->settings.expandable && !demand->unsplit ? expand(model, demand)
                                                          : open_segment(model, size, demand->set);
}

uint32_t snap_model_miss(snap_model *model, const snap_demand *demand) {
    uint64_t gentle = SNAP_MIN(model->card.fraction, model->card.pressure);
    uint32_t piece = reserve(model, demand, gentle);
    if (!piece && snap_model_release_oversize(model, demand))
        piece = reserve(model, demand, gentle);
    if (piece)
        return piece;
    // PyTorch releases nothing while it captures a graph or fills a pool.
    if (!model->workload->families.at[demand->set / SNAP_FAMILY_SETS].is_private)
        snap_model_empty_cache(model);
    uint64_t capacity = model->card.capacity;
    if (model->stretches)
        model->card.capacity = SNAP_UNLIMITED;
    piece = reserve(model, demand, model->card.fraction);
    if (model->stretches)
        model->card.capacity = SNAP_MAX(capacity, model->reserved);
    return piece;
}
