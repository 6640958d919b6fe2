// What the opcodes do to the stack and the memo.
#ifndef SNAP_PICKLE_OPERATIONS_H
#define SNAP_PICKLE_OPERATIONS_H

#include "base/bytes.h"
#include "pickle/machine.h"

bool snap_op_grow_stack(snap_pickle *pickle, snap_error *error);
// Finds where the top `count` values start. No mark may lie among them.
bool snap_op_find_top(const snap_pickle *pickle, size_t count, size_t *start, snap_error *error);
bool snap_op_pop_mark(snap_pickle *pickle, size_t below, size_t *start, snap_error *error);
// Pops the values from `start` up. They stay readable until the next push.
bool snap_op_pop_values(snap_pickle *pickle, size_t start, snap_values *values, snap_error *error);
bool snap_op_pop_into_container(snap_pickle *pickle, snap_value_kind kind, size_t start, snap_error *error);
bool snap_op_pop_into_new_node(snap_pickle *pickle, snap_value_kind kind, size_t start, snap_error *error);
// Adds the values above the last mark, or else the top `count`, to the container under them.
bool snap_op_fill_container(snap_pickle *pickle, snap_value_kind kind, size_t count, snap_error *error);
// Replaces the values from `start` up, a callable and its arguments, by what the call would return.
bool snap_op_call(snap_pickle *pickle, size_t start, bool gather_arguments, snap_error *error);
// NEWOBJ_EX: the keyword arguments become one last argument.
bool snap_op_call_with_keywords(snap_pickle *pickle, size_t start, snap_error *error);
bool snap_op_build(snap_pickle *pickle, size_t start, snap_error *error);
bool snap_op_put(snap_pickle *pickle, uint64_t index, snap_error *error);
bool snap_op_duplicate(snap_pickle *pickle, size_t top, snap_error *error);

SNAP_INLINE bool push(snap_pickle *pickle, snap_value value, snap_error *error) {
    if (SNAP_UNLIKELY(pickle->stack.count == pickle->stack.capacity) && !snap_op_grow_stack(pickle, error))
        return false;
    pickle->stack.at[pickle->stack.count++] = value;
    return true;
}

SNAP_INLINE bool get(snap_pickle *pickle, uint64_t index, snap_error *error) {
    uint32_t handle = snap_memo_get(&pickle->memo, index);
    return handle ? push(pickle, snap_pickle_fetch(pickle, index, handle), error)
                  : snap_malformed(error, "a memo entry is fetched that was never stored");
}

#endif
