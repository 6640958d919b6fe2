// Arenas, and interning: equal byte strings get one id. Zeroed ones are empty.
#ifndef SNAP_INTERN_H
#define SNAP_INTERN_H

#include <snap/vector.h>
#include <stdint.h>
#include <string.h>

// Bytes that may hold a NUL. `at` is NULL where the text is absent.
typedef struct snap_text {
    const char *at;
    size_t size;
} snap_text;

static inline snap_text snap_text_of(const char *string) {
    return (snap_text){string, string ? strlen(string) : 0};
}

static inline bool snap_text_is(snap_text text, const char *string) {
    return text.at && text.size == strlen(string) && memcmp(text.at, string, text.size) == 0;
}

// Orders by bytes; absent text counts as empty.
int snap_text_compare(snap_text a, snap_text b);

typedef struct snap_arena {
    struct snap_arena_page *page;
    size_t used, size;
} snap_arena;

// Uninitialised memory, aligned to 8 bytes, that stays put until the arena is freed.
void *snap_arena_take(snap_arena *arena, size_t size, snap_error *error);
void snap_arena_free(snap_arena *arena);

// Ids count from 1 in order of first appearance. 0 stands for absent.
typedef uint32_t snap_id;

typedef struct snap_interner {
    SNAP_VECTOR(snap_text) items; // id N is at N - 1
    struct snap_interner_slot *slots;
    size_t slot_count;
    snap_arena arena;
} snap_interner;

// The id of these bytes, which are copied if they are new; 0 on failure.
snap_id snap_intern(snap_interner *interner, const void *bytes, size_t size, snap_error *error);
// The id of these bytes, or 0 if they have none.
snap_id snap_interner_find(const snap_interner *interner, const void *bytes, size_t size);
void snap_interner_free(snap_interner *interner);

// The copy is aligned to 8 bytes, is followed by a NUL and stays put.
static inline snap_text snap_interned(const snap_interner *interner, snap_id id) {
    return id ? interner->items.at[id - 1] : (snap_text){NULL, 0};
}

#endif
