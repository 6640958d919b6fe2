// The horizontal axis of events, time or steps, and the counters along it.
#include "output/plot_parts.h"
#include <math.h>

snap_axis snap_plot_axis(const snap_plotter *plotter) {
    const snap_device *device = plotter->device;
    double from = snap_plot_place(plotter, device->opening_event, device->first.time);
    double to = snap_plot_place(plotter, device->last.event, device->last.time);
    if (!plotter->by_time)
        return (snap_axis){.label = "event", .unit = SNAP_UNIT_COUNT, .from = from, .to = to + 1};
    return (snap_axis){
        .label = "time", .unit = SNAP_UNIT_SECONDS, .from = from, .to = to + fmax((to - from) / 500, 1e-6)};
}

void snap_plot_step_axis(snap_panel *panel, size_t first, size_t count) {
    panel->shift = -0.5;
    panel->x = (snap_axis){
        .label = "step", .from = (double)first + panel->shift, .to = (double)(first + count) + panel->shift};
}

bool snap_plot_thin(const snap_plotter *plotter, const snap_metric *metrics, snap_samples *curves,
                    size_t count) {
    const snap_device *device = plotter->device;
    snap_error *error = plotter->figure->error;
    snap_axis axis = snap_plot_axis(plotter);
    snap_thinner thinners[2] = {0};
    bool done = !plotter->figure->failed;
    for (size_t i = 0; done && i < count; i++)
        done = snap_thin_open(&thinners[i],
                              (snap_sample){axis.from, device->opening_event, device->opening[metrics[i]]},
                              axis.to, plotter->options->columns, error);
    snap_cursor cursor;
    snap_cursor_open(&cursor, plotter->trace, device, error);
    while (done && snap_cursor_next(&cursor)) {
        double x = snap_plot_place(plotter, cursor.number, cursor.event.time);
        for (size_t i = 0; i < count; i++)
            snap_thin(&thinners[i], (snap_sample){x, cursor.number, cursor.counters[metrics[i]]});
    }
    for (size_t i = 0; i < count; i++) {
        if (done)
            snap_thin_close(&thinners[i]);
        curves[i] = thinners[i].samples;
    }
    return snap_plot_check(plotter, snap_cursor_close(&cursor) && done);
}

bool snap_plot_moments(const snap_plotter *plotter, snap_metric metric, snap_samples *moments) {
    snap_samples curves[2] = {0};
    bool done = snap_plot_thin(plotter, (snap_metric[]){metric, SNAP_ALLOCATED}, curves,
                               metric == SNAP_RESERVED ? 2 : 1);
    for (size_t outer = 0, inner = 0; done && outer < curves[0].count;) { // both end with the last event
        snap_sample next = curves[0].at[outer];
        if (inner < curves[1].count && curves[1].at[inner].event <= next.event)
            next = curves[1].at[inner++];
        outer += curves[0].at[outer].event == next.event;
        done = snap_push(moments, next, plotter->figure->error);
    }
    free(curves[0].at);
    free(curves[1].at);
    return snap_plot_check(plotter, done);
}

void snap_plot_ooms(const snap_plotter *plotter, snap_panel *panel) {
    const snap_device *device = plotter->device;
    snap_figure *figure = plotter->figure;
    if (!device->ooms.count)
        return;
    const char *label = device->ooms.count == 1
                            ? "out of memory"
                            : snap_figure_text(figure, "out of memory, %zu times", device->ooms.count);
    snap_series *rules = snap_figure_series(
        figure, panel,
        (snap_series){
            .shape = SNAP_SHAPE_RULE, .name = "oom", .label = label, .colour = SNAP_HUE_BLACK, .bold = true});
    double column = (panel->x.to - panel->x.from) / (double)plotter->options->columns, free_from = -INFINITY;
    for (size_t i = 0; i < device->ooms.count; i++) {
        snap_point at = device->ooms.at[i];
        double x = snap_plot_place(plotter, at.event, at.time);
        if (x >= free_from) {
            snap_figure_sample(figure, rules, (snap_sample){x, at.event, 0});
            free_from = x + column;
        }
    }
}
