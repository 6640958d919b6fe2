// Reserved memory over events or time, split into what is allocated and why the rest is not.
#include "output/plot_parts.h"
#include <math.h>
#include <snap/usage.h>

static const snap_series PARTS[] = {
    {.name = "allocated", .label = "allocated", .colour = SNAP_HUE_BLUE},
    {.name = "pending", .label = "freed, waiting on a stream", .colour = SNAP_HUE_GREEN},
    {.name = "private", .label = "free in private pools", .colour = SNAP_HUE_PINK},
    {.name = "gaps", .label = "gaps between live blocks", .colour = SNAP_HUE_ORANGE},
    {.name = "free_segments", .label = "free segments", .colour = SNAP_HUE_PALE},
};

static uint64_t part_of(const snap_usage *usage, size_t part) {
    return (uint64_t[]){usage->allocated, usage->pending, usage->private_free, usage->gaps,
                        usage->free_segments}[part];
}

static void fill_parts(const snap_plotter *plotter, const snap_samples *moments, snap_series *const *layers) {
    snap_error *error = plotter->figure->error;
    snap_usage_tracker tracker = {0};

    snap_cursor cursor;
    snap_cursor_open(&cursor, plotter->trace, plotter->device, error);
    bool done = snap_usage_follow(&tracker, &cursor, error);
    for (size_t next = 0; done && next < moments->count; next++) {
        const snap_sample *sample = &moments->at[next];
        cursor.stop = sample->event;
        while (done && snap_cursor_next(&cursor))
            done = snap_usage_step(&tracker, &cursor, error);

        for (size_t i = 0; i < SNAP_COUNT(PARTS); i++)
            snap_figure_sample(plotter->figure, layers[i],
                               (snap_sample){sample->x, sample->event, part_of(&tracker.usage, i)});
    }
    snap_usage_tracker_free(&tracker);
    snap_plot_check(plotter, snap_cursor_close(&cursor) && done);
}

static bool is_empty(const snap_series *layer) {
    size_t i = 0;
    while (i < layer->samples.count && !layer->samples.at[i].value)
        i++;
    return i == layer->samples.count;
}

// Without history there is one moment to show.
static void plot_state(const snap_plotter *plotter) {
    snap_figure *figure = plotter->figure;
    snap_occupancy occupancy = {0};
    snap_cursor cursor;
    snap_cursor_open(&cursor, plotter->trace, plotter->device, figure->error);
    bool done = snap_occupancy_at(&cursor, &occupancy, figure->error);
    if (snap_plot_check(plotter, snap_cursor_close(&cursor) && done) && occupancy.total.reserved) {
        snap_panel *panel =
            snap_plot_panel(plotter, "fragmentation",
                            snap_figure_text(figure, "where the reserved %s is",
                                             snap_readable_size(occupancy.total.reserved).text));
        for (size_t i = 0; i < SNAP_COUNT(PARTS); i++) {
            snap_series model = PARTS[i];
            model.shape = SNAP_SHAPE_BAR;
            snap_figure_sample(figure, snap_figure_series(figure, panel, model),
                               (snap_sample){NAN, SNAP_NO_EVENT, part_of(&occupancy.total, i)});
        }
    }
    snap_occupancy_free(&occupancy);
}

void snap_plot_fragmentation(const snap_plotter *plotter) {
    snap_figure *figure = plotter->figure;
    if (!plotter->has_history) {
        plot_state(plotter);
        return;
    }
    snap_samples moments = {0};
    if (snap_plot_moments(plotter, SNAP_RESERVED, &moments)) {
        snap_panel *panel = snap_plot_panel(
            plotter, "fragmentation",
            snap_figure_text(figure, "where the reserved memory is, peak %s",
                             snap_readable_size(plotter->device->peaks[SNAP_RESERVED].bytes).text));
        panel->x = snap_plot_axis(plotter);
        snap_series *layers[SNAP_COUNT(PARTS)];
        for (size_t i = 0; i < SNAP_COUNT(PARTS); i++) {
            snap_series model = PARTS[i];
            model.shape = SNAP_SHAPE_LAYER;
            layers[i] = snap_figure_series(figure, panel, model);
        }
        fill_parts(plotter, &moments, layers);
        for (size_t i = 1; i < SNAP_COUNT(PARTS); i++)
            layers[i]->label = is_empty(layers[i]) ? NULL : layers[i]->label;
        snap_plot_ooms(plotter, panel);
    }
    free(moments.at);
}
