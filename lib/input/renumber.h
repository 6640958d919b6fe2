// Copies definitions into another dictionary as they are used, and gives their ids there.
#ifndef SNAP_INPUT_RENUMBER_H
#define SNAP_INPUT_RENUMBER_H

#include <snap/dictionary.h>

// An id holds only in the round that gave it, so that a new round costs nothing.
typedef struct snap_new_id {
    uint32_t round;
    snap_id id;
} snap_new_id;

// A failure sticks, and the ids after it are 0.
typedef struct snap_renumbering {
    const snap_dictionary *from;
    snap_dictionary *to;
    snap_error *error;
    bool failed;
    uint32_t round;
    snap_new_id *strings, *extras, *frames, *stacks; // by old id
    SNAP_VECTOR(snap_id) tokens, stack;              // being copied
} snap_renumbering;

bool snap_renumbering_open(snap_renumbering *self, const snap_dictionary *from, snap_error *error);
// Starts a round, into an empty dictionary.
void snap_renumbering_start(snap_renumbering *self, snap_dictionary *to);
void snap_renumbering_free(snap_renumbering *self);

snap_id snap_copy_string(snap_renumbering *self, snap_id id);
snap_id snap_copy_extras(snap_renumbering *self, snap_id id);
snap_id snap_copy_stack(snap_renumbering *self, snap_id id);

static inline void snap_renumber(snap_renumbering *self, snap_new_id *known,
                                 snap_id (*copy)(snap_renumbering *self, snap_id id), snap_id *id) {
    if (!*id)
        return;
    if (known[*id].round != self->round) {
        known[*id] = (snap_new_id){self->round, copy(self, *id)};
        self->failed |= !known[*id].id;
    }
    *id = known[*id].id;
}

static inline void snap_renumber_string(snap_renumbering *self, snap_id *id) {
    snap_renumber(self, self->strings, snap_copy_string, id);
}

static inline void snap_renumber_extras(snap_renumbering *self, snap_id *id) {
    snap_renumber(self, self->extras, snap_copy_extras, id);
}

// For an event, a block or a segment.
#define snap_renumber_record(self, record)                                                                   \
    (snap_renumber(self, (self)->stacks, snap_copy_stack, &(record)->stack),                                 \
     snap_renumber_extras(self, &(record)->extras), snap_renumber_string(self, &(record)->pool),             \
     snap_renumber_string(self, &(record)->trailing))

#endif
