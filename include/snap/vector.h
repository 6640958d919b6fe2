// Growable arrays of any type. A zeroed one is empty; free(vector.at) ends it.
#ifndef SNAP_VECTOR_H
#define SNAP_VECTOR_H

#include <snap/error.h>
#include <stddef.h>
#include <stdlib.h>

#define SNAP_COUNT(array) (sizeof(array) / sizeof *(array))
#define SNAP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SNAP_MAX(a, b) ((a) > (b) ? (a) : (b))
// -1, 0 or 1, for comparison functions.
#define SNAP_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#define SNAP_VECTOR(type)                                                                                    \
    struct {                                                                                                 \
        type *at;                                                                                            \
        size_t count, capacity;                                                                              \
    }

// Makes room for `more` items after the last.
#define snap_reserve(vector, more, error)                                                                    \
    ((vector)->capacity - (vector)->count >= (size_t)(more) ||                                               \
     snap_grow(&(vector)->at, &(vector)->capacity, (vector)->count + (more), sizeof *(vector)->at, error))

// Appends one item. Put parentheses around a compound literal.
#define snap_push(vector, item, error)                                                                       \
    (snap_reserve(vector, 1, error) && ((vector)->at[(vector)->count] = (item), (vector)->count++, true))

// Appends zeroed items until there are at least `wanted`.
#define snap_extend(vector, wanted, error)                                                                   \
    ((vector)->count >= (size_t)(wanted) ||                                                                  \
     snap_grow_zeroed(&(vector)->at, &(vector)->count, &(vector)->capacity, wanted, sizeof *(vector)->at,    \
                      error))

#define snap_sort(vector, compare)                                                                           \
    ((vector)->count > 1 ? qsort((vector)->at, (vector)->count, sizeof *(vector)->at, compare) : (void)0)

// `count` zeroed items, never NULL for a count of 0.
void *snap_calloc(size_t count, size_t item_size, snap_error *error);

// Large tables spend most of their time on page faults and TLB misses otherwise.
void snap_prefer_huge_pages(void *bytes, size_t size);

// What the macros call. `items` is the address of the array's pointer.
bool snap_grow(void *items, size_t *capacity, size_t wanted, size_t item_size, snap_error *error);
bool snap_grow_zeroed(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size,
                      snap_error *error);

#endif
