#include "attribute/lasting.h"

// A model has at least this many tensors.
enum { LEAST_WEIGHTS = 4 };

static bool has_round_workspace_size(const snap_lasting *block) {
    return block->died == SNAP_NEVER && (block->size == 1 << 20 || block->size == 32 << 20);
}

// A guess at a workspace of a round size stands only if no other block is like it.
static bool check_workspaces(snap_survey *survey, snap_error *error) {
    snap_interner kinds = {0};
    SNAP_VECTOR(uint32_t) counts = {0};
    bool done = true;
    for (int judging = 0; judging < 2; judging++) {
        for (size_t i = 0; done && i < survey->lasting.count; i++) {
            const snap_lasting *block = &survey->lasting.at[i];
            const snap_origin *origin = &survey->origins[block->stack];
            if (!has_round_workspace_size(block) || origin->traits & SNAP_TRAIT_NATIVE)
                continue;
            uint64_t kind[] = {block->size, block->stream, origin->phase, block->stack};
            snap_id id = snap_intern(&kinds, kind, sizeof kind, error);
            done = id && snap_extend(&counts, (size_t)id + 1, error);
            if (done && !judging)
                counts.at[id]++;
            else if (done && counts.at[id] > 1 && survey->categories[block->id] == SNAP_CATEGORY_WORKSPACE)
                survey->categories[block->id] =
                    origin->phase == SNAP_PHASE_BACKWARD ? SNAP_CATEGORY_GRADIENT : SNAP_CATEGORY_ACTIVATION;
        }
    }
    snap_interner_free(&kinds);
    free(counts.at);
    return done;
}

// The ends of steps, before the end of the trace, that the block lives through.
static size_t ends_outlived(const snap_steps *steps, const snap_lasting *block) {
    int64_t last = SNAP_MIN(block->died, steps->rest.until);
    return snap_step_at(steps, last) - SNAP_MIN(snap_step_at(steps, block->born), snap_step_at(steps, last));
}

static bool is_kept(const snap_survey *survey, const snap_lasting *block) {
    bool in_module = survey->origins[block->stack].traits & SNAP_TRAIT_MODULE;
    size_t ends = ends_outlived(survey->steps, block);
    if (block->died != SNAP_NEVER)
        return ends >= 2;
    // What a loss function holds when memory runs out would have been freed by the backward pass.
    bool cut_short = survey->first_module_call < block->born && block->born < survey->last_oom;
    return ends || !(in_module || cut_short);
}

static void find_kept(snap_survey *survey) {
    for (size_t i = 0; i < survey->lasting.count; i++) {
        const snap_lasting *block = &survey->lasting.at[i];
        const snap_origin *origin = &survey->origins[block->stack];
        uint8_t *category = &survey->categories[block->id];
        if (origin->phase == SNAP_PHASE_FORWARD &&
            (*category == SNAP_CATEGORY_ACTIVATION || *category == SNAP_CATEGORY_TEMPORARY) &&
            is_kept(survey, block))
            *category = origin->traits & SNAP_TRAIT_BUCKETS ? SNAP_CATEGORY_GRADIENT : SNAP_CATEGORY_KEPT;
    }
}

static bool may_be_weight(const snap_survey *survey, const snap_lasting *block) {
    return survey->categories[block->id] == SNAP_CATEGORY_KEPT && block->born < survey->first_module_call;
}

// A model's weights are somewhere. Where little else can be them, they are what a loader read; and where
// nothing else can, what was set up in bulk before the model first ran.
static bool find_loaded_weights(snap_survey *survey, snap_error *error) {
    uint32_t *counts = snap_calloc(survey->dictionary->stacks.items.count + 1, sizeof *counts, error);
    if (!counts)
        return false;
    uint64_t elsewhere = 0, loaded = 0;
    for (size_t i = 0; i < survey->lasting.count; i++) {
        const snap_lasting *block = &survey->lasting.at[i];
        unsigned category = survey->categories[block->id];
        if (category == SNAP_CATEGORY_PARAMETER || category == SNAP_CATEGORY_UNTRACED)
            elsewhere += block->size;
        if (may_be_weight(survey, block)) {
            counts[block->stack]++;
            loaded += survey->origins[block->stack].traits & SNAP_TRAIT_LOADER ? block->size : 0;
        }
    }
    bool by_name = loaded / 3 > elsewhere, by_bulk = !elsewhere && survey->first_module_call != SNAP_NEVER;
    for (size_t i = 0; i < survey->lasting.count; i++) {
        const snap_lasting *block = &survey->lasting.at[i];
        if (may_be_weight(survey, block) &&
            (by_name ? survey->origins[block->stack].traits & SNAP_TRAIT_LOADER
                     : by_bulk && counts[block->stack] >= LEAST_WEIGHTS))
            survey->categories[block->id] = SNAP_CATEGORY_PARAMETER;
    }
    free(counts);
    return true;
}

bool snap_settle_lasting(snap_survey *survey, snap_error *error) {
    if (!check_workspaces(survey, error))
        return false;
    find_kept(survey);
    return snap_find_model_copies(survey, error) && find_loaded_weights(survey, error);
}
