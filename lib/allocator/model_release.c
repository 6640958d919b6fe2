// Giving cached memory back to the device.
#include "allocator/model.h"

static bool fills_segment(const snap_piece *piece) {
    return !piece->previous && !piece->next;
}

static void drop_segment(snap_model *model, uint32_t piece) {
    const snap_piece *whole = &model->pieces.at[piece];
    snap_tree_remove(&model->segments, whole->address, whole->address + whole->size);
    snap_model_vacate(model, piece);
}

static void join_unmapped(snap_model *model, uint32_t piece) {
    snap_piece *pieces = model->pieces.at;
    const snap_piece *next = &pieces[pieces[piece].next];
    uint32_t previous = pieces[piece].previous;
    pieces[piece].state = SNAP_PIECE_UNMAPPED;
    if (next->state == SNAP_PIECE_UNMAPPED) {
        snap_tree_remove(&model->unmapped, next->set, next->address);
        snap_model_absorb_next(model, piece);
    }
    if (pieces[previous].state == SNAP_PIECE_UNMAPPED) {
        snap_tree_remove(&model->unmapped, pieces[previous].set, pieces[previous].address);
        snap_model_absorb_next(model, piece = previous);
    }
    if (fills_segment(&pieces[piece]))
        drop_segment(model, piece);
    else
        snap_model_list_unmapped(model, piece);
}

static bool unmap_pages(snap_model *model, uint32_t piece) {
    snap_piece block = model->pieces.at[piece];
    uint64_t first, page = snap_model_page(model, block.set);
    uint64_t size = snap_whole_pages(page, model->bases.at[block.segment], block.address, block.size, &first);
    if (!size)
        return false;
    snap_model_uncache(model, piece);
    if (first > block.address) {
        uint32_t before = piece;
        if (!(piece = snap_model_split(model, before, first - block.address)))
            return false;
        snap_model_cache(model, before);
    }
    if (size < model->pieces.at[piece].size) {
        uint32_t after = snap_model_split(model, piece, size);
        if (!after)
            return false;
        snap_model_cache(model, after);
    }
    model->reserved -= size;
    snap_model_tell(model, SNAP_SEGMENT_UNMAP, piece, 0);
    join_unmapped(model, piece);
    return true;
}

// False if none of this cached piece can be given back.
static bool release(snap_model *model, uint32_t piece) {
    if (model->pieces.at[piece].expandable)
        return unmap_pages(model, piece);
    if (!fills_segment(&model->pieces.at[piece]))
        return false;
    snap_model_uncache(model, piece);
    model->reserved -= model->pieces.at[piece].size;
    snap_model_tell(model, SNAP_SEGMENT_FREE, piece, 0);
    drop_segment(model, piece);
    return true;
}

bool snap_model_release_at(snap_model *model, uint64_t address) {
    uint32_t piece = snap_model_find(model, address);
    return model->pieces.at[piece].state == SNAP_BLOCK_FREE && release(model, piece);
}

void snap_model_release_family(snap_model *model, uint32_t family) {
    for (uint32_t set = family * SNAP_FAMILY_SETS; set < (family + 1) * SNAP_FAMILY_SETS; set++) {
        uint32_t piece = snap_free_set_ceiling(&model->sets[set], model->pieces.at, SNAP_SMALL_SEGMENT, 0);
        while (piece && !model->failed) {
            uint32_t next = snap_free_set_next(&model->sets[set], model->pieces.at, piece);
            release(model, piece);
            piece = next;
        }
    }
}

void snap_model_empty_cache(snap_model *model) {
    for (size_t i = 0; i < model->waiting.count; i++) {
        uint32_t slot = model->waiting.at[i], piece = model->slots[slot];
        if (model->pieces.at[piece].state == SNAP_BLOCK_PENDING) {
            snap_model_tell(model, SNAP_FREE_COMPLETED, piece, slot);
            snap_model_free(model, piece);
            model->slots[slot] = 0;
        }
    }
    model->waiting.count = 0;
    for (uint32_t family = 0; family < model->workload->families.count; family++)
        if (!model->workload->families.at[family].is_private)
            snap_model_release_family(model, family);
}

// The smallest that is enough alone, or else the largest ones.
bool snap_model_release_oversize(snap_model *model, const snap_demand *demand) {
    uint64_t max_split = model->settings.max_split, wanted = SNAP_MAX(demand->rounded, max_split);
    if (max_split == SNAP_UNLIMITED)
        return false;
    const snap_free_set *set = &model->sets[demand->set];
    uint32_t piece = snap_free_set_ceiling(set, model->pieces.at, wanted, 0);
    if (piece && !model->pieces.at[piece].expandable)
        return release(model, piece);
    for (uint64_t released = 0; released < wanted;) {
        piece = snap_free_set_last(set, model->pieces.at);
        released += model->pieces.at[piece].size;
        if (model->pieces.at[piece].size < max_split || model->pieces.at[piece].expandable ||
            !release(model, piece))
            return false;
    }
    return true;
}
