// `record_function` ranges in time, from the marks at their ends.
#ifndef SNAP_ATTRIBUTE_MARKS_H
#define SNAP_ATTRIBUTE_MARKS_H

#include <snap/trace.h>

typedef struct snap_mark_range {
    uint64_t start, end;  // times: 0 and UINT64_MAX where that end is missing
    size_t order, closer; // the places in trace->marks of its first mark, and of its END if it has one
    uint32_t outer;       // private: the open range of the same name around this one, counted from 1
    snap_id name;
} snap_mark_range;
typedef SNAP_VECTOR(snap_mark_range) snap_mark_ranges;

// Fills an empty list, in order of starts.
bool snap_pair_marks(const snap_trace *trace, snap_mark_ranges *list, snap_error *error);

#endif
