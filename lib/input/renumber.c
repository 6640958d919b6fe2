#include "input/renumber.h"

bool snap_renumbering_open(snap_renumbering *self, const snap_dictionary *from, snap_error *error) {
    size_t strings = from->strings.items.count + 1, extras = from->extras.items.count + 1;
    size_t frames = from->frames.items.count + 1, stacks = from->stacks.items.count + 1;
    *self = (snap_renumbering){.from = from, .error = error};
    self->strings = snap_calloc(strings + extras + frames + stacks, sizeof *self->strings, error);
    if (!self->strings)
        return false;
    self->extras = self->strings + strings;
    self->frames = self->extras + extras;
    self->stacks = self->frames + frames;
    return true;
}

void snap_renumbering_start(snap_renumbering *self, snap_dictionary *to) {
    self->to = to;
    self->round++;
}

void snap_renumbering_free(snap_renumbering *self) {
    free(self->strings);
    free(self->tokens.at);
    free(self->stack.at);
}

snap_id snap_copy_string(snap_renumbering *self, snap_id id) {
    return snap_add_string(self->to, snap_string(self->from, id), self->error);
}

snap_id snap_copy_extras(snap_renumbering *self, snap_id id) {
    snap_ids tokens = snap_extras(self->from, id);
    if (!snap_reserve(&self->tokens, tokens.count, self->error))
        return 0;
    for (size_t i = 0; i < tokens.count; i++) {
        self->tokens.at[i] = tokens.at[i];
        snap_renumber_string(self, &self->tokens.at[i]);
    }
    return snap_add_extras(self->to, (snap_ids){self->tokens.at, tokens.count}, self->error);
}

static snap_id copy_frame(snap_renumbering *self, snap_id id) {
    snap_frame frame = *snap_frame_of(self->from, id);
    snap_renumber_string(self, &frame.file);
    snap_renumber_string(self, &frame.function);
    snap_renumber_extras(self, &frame.extras);
    return snap_add_frame(self->to, &frame, self->error);
}

snap_id snap_copy_stack(snap_renumbering *self, snap_id id) {
    snap_ids frames = snap_stack(self->from, id);
    if (!snap_reserve(&self->stack, frames.count, self->error))
        return 0;
    for (size_t i = 0; i < frames.count; i++) {
        self->stack.at[i] = frames.at[i];
        snap_renumber(self, self->frames, copy_frame, &self->stack.at[i]);
    }
    return snap_add_stack(self->to, (snap_ids){self->stack.at, frames.count}, self->error);
}
