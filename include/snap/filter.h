// The one set of filters. A filter selects blocks; <snap/input.h> applies it.
#ifndef SNAP_FILTER_H
#define SNAP_FILTER_H

#include <snap/intern.h>

typedef struct snap_words {
    const char *const *at;
    size_t count;
} snap_words;

// A block must pass every test that is set, by matching any of its words. A zeroed filter keeps all.
typedef struct snap_filter {
    snap_words streams;       // numbers
    snap_words pools;         // "small", "large", "private:A,B", or "private" for all of those
    snap_words grep, exclude; // regular expressions, for any frame's file or function in the allocating stack
    snap_words sites;         // whole parts of "file:line:function", such as "train.py:12" or "forward"
    snap_words categories;
    uint64_t min_size, max_size; // of the request, inclusive
    bool has_max_size;
} snap_filter;

bool snap_filter_is_set(const snap_filter *filter);

#endif
