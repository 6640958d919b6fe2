#include <snap/error.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(snap_error *error, const char *text) {
    size_t used = strlen(error->message);
    (void)snprintf(error->message + used, sizeof error->message - used, ": %s", text);
}

void snap_error_set(snap_error *error, int code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->code = code;
    if (code)
        append(error, strerror(code));
}

void snap_error_prefix(snap_error *error, const char *format, ...) {
    snap_error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message / 2, format, arguments);
    va_end(arguments);
    append(error, cause.message);
}
