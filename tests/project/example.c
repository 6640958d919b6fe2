// A program that uses the installed library: it prints each device's peak.
#include <inttypes.h>
#include <snap/input.h>
#include <stdio.h>

int main(int argc, char **argv) {
    snap_input input = {0};
    snap_error error;
    bool done = snap_input_open(&input, argc > 1 ? argv[1] : NULL, &(snap_input_options){0}, &error);
    if (!done)
        (void)fprintf(stderr, "%s\n", error.message);
    for (size_t i = 0; done && i < input.views.count; i++) {
        const snap_device *device = input.views.at[i].device;
        printf("%u %" PRIu64 "\n", device->number, device->peaks[SNAP_ALLOCATED].bytes);
    }
    snap_input_free(&input);
    return !done;
}
