// Errors. A library call that can fail returns false (or NULL) and fills in the snap_error that it was given.
#ifndef SNAP_ERROR_H
#define SNAP_ERROR_H

#include <stdbool.h>

#define SNAP_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

typedef struct snap_error {
    int code;           // the errno behind it, else 0
    char message[2048]; // "where: cause; way out". It may quote the input, so escape it to print it
} snap_error;

SNAP_PRINTF(3, 4) void snap_error_set(snap_error *error, int code, const char *format, ...);
SNAP_PRINTF(2, 3) void snap_error_prefix(snap_error *error, const char *format, ...);

// These four are false, so that a function can end with `return snap_fail(error, "...")`.
#define snap_fail(error, ...) (snap_error_set(error, 0, __VA_ARGS__), false)
// Appends ": " and the text of the errno `code`.
#define snap_fail_errno(error, code, ...) (snap_error_set(error, code, __VA_ARGS__), false)
// Puts a place, such as a file name, and ": " in front of the message that is already there.
#define snap_fail_at(error, ...) (snap_error_prefix(error, __VA_ARGS__), false)
#define snap_no_memory(error) snap_fail(error, "out of memory; free some, or raise `ulimit -v`")

#endif
