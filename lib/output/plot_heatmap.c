// The largest groups against steps, events, time or their measures.
#include "output/plot_leaders.h"
#include <math.h>

enum { USUAL_ROWS = 16, MOST_CELLS = 200 };

static void add_measures(const snap_plotter *plotter, const snap_leaders *leaders) {

    snap_figure *figure = plotter->figure;
    snap_panel *panel = snap_plot_panel(
        plotter, "heatmap",
        snap_figure_text(figure, "peak, and bytes and blocks allocated, %s", snap_grouping_title(plotter)));
    panel->x.to = SNAP_MEASURES;
    panel->pitch = 1;
    for (snap_measure measure = 0; measure < SNAP_MEASURES; measure++)
        snap_figure_tick(
            figure, panel,
            (snap_tick){.text = snap_measure_names[measure],
                        .edge = NAN,
                        .unit = measure == SNAP_MEASURE_COUNT ? SNAP_UNIT_COUNT : SNAP_UNIT_BYTES});
    for (size_t row = 0; row < leaders->places.count; row++) {
        snap_series *cells = snap_leader_series(plotter, panel, leaders, row, SNAP_SHAPE_CELLS);
        for (snap_measure measure = 0; measure < SNAP_MEASURES; measure++)
            snap_figure_sample(
                figure, cells,
                (snap_sample){measure, SNAP_NO_EVENT,
                              snap_measure_of(&leaders->groups.list.at[leaders->places.at[row]], measure)});
    }
}

// For a peak, a cell starts with what its group holds.
static void start_column(const snap_plotter *plotter, const snap_panel *panel, const snap_holdings *holdings,
                         double x) {
    bool peak = plotter->options->measure == SNAP_MEASURE_PEAK;
    for (size_t row = 0; row < panel->series.count; row++)
        snap_figure_sample(plotter->figure, panel->series.at[row],
                           (snap_sample){x, SNAP_NO_EVENT, peak ? holdings->held[row] : 0});
}

static void count_allocation(const snap_plotter *plotter, const snap_panel *panel,
                             const snap_holdings *holdings) {
    const snap_samples *cells = &panel->series.at[holdings->row]->samples;
    uint64_t *value = &cells->at[cells->count - 1].value;
    if (plotter->options->measure == SNAP_MEASURE_PEAK)
        *value = SNAP_MAX(*value, holdings->held[holdings->row]);
    else
        *value += plotter->options->measure == SNAP_MEASURE_COUNT
                      ? 1
                      : holdings->slots.at[holdings->cursor.slot].bytes;
}

static void fill_cells(const snap_plotter *plotter, const snap_panel *panel, snap_leaders *leaders,
                       const snap_spans *steps, size_t columns) {
    double from = panel->x.from - panel->shift;
    snap_holdings holdings;
    const snap_cursor *cursor = &holdings.cursor;
    if (snap_holdings_open(&holdings, plotter, leaders))
        start_column(plotter, panel, &holdings, from);
    holdings.cursor.stop = steps->count ? steps->at[steps->count - 1].until : SNAP_NEVER;
    for (size_t started = 1, step = 0; !plotter->figure->failed && snap_cursor_next(&holdings.cursor);) {
        while (step + 1 < steps->count && cursor->number > steps->at[step].until)
            step++;
        double x =
            steps->count ? from + (double)step : snap_plot_place(plotter, cursor->number, cursor->event.time);
        for (; started < columns && x >= from + (double)started * panel->pitch; started++)
            start_column(plotter, panel, &holdings, from + (double)started * panel->pitch);
        bool allocates = cursor->event.action == SNAP_ALLOC;
        if (cursor->block && snap_holdings_update(&holdings, cursor->block, cursor->slot, allocates) &&
            allocates && holdings.row < panel->series.count && !plotter->figure->failed)
            count_allocation(plotter, panel, &holdings);
    }
    snap_holdings_close(&holdings);
}

static void add_course(const snap_plotter *plotter, snap_leaders *leaders) {
    snap_across across = plotter->options->across;
    snap_spans steps = {0};
    size_t first = 0;
    if (across == SNAP_ACROSS_STEP || across == SNAP_ACROSS_USUAL)
        snap_plot_steps(plotter, &steps, &first);
    if (across == SNAP_ACROSS_USUAL && steps.count < 3)
        steps.count = 0;
    if (steps.count || across != SNAP_ACROSS_STEP) {
        snap_measure measure = plotter->options->measure;
        snap_panel *panel =
            snap_plot_panel(plotter, "heatmap",
                            snap_figure_text(plotter->figure, "%s, %s", snap_measure_title(plotter, measure),
                                             snap_grouping_title(plotter)));
        panel->unit = measure == SNAP_MEASURE_COUNT ? SNAP_UNIT_COUNT : SNAP_UNIT_BYTES;
        if (steps.count)
            snap_plot_step_axis(panel, first, steps.count);
        else
            panel->x = snap_plot_axis(plotter);
        double length = panel->x.to - panel->x.from, pitch = length / MOST_CELLS;
        panel->pitch = plotter->by_time ? pitch : ceil(pitch);
        for (size_t row = 0; row < leaders->places.count; row++)
            snap_leader_series(plotter, panel, leaders, row, SNAP_SHAPE_CELLS);
        fill_cells(plotter, panel, leaders, &steps,
                   plotter->by_time ? MOST_CELLS : (size_t)ceil(length / panel->pitch));
    }
    free(steps.at);
}

void snap_plot_heatmap(const snap_plotter *plotter) {
    snap_leaders leaders = {0};
    if (plotter->has_history && snap_find_leaders(plotter, plotter->options->measure, USUAL_ROWS, &leaders)) {
        if (plotter->options->across == SNAP_ACROSS_MEASURE)
            add_measures(plotter, &leaders);
        else
            add_course(plotter, &leaders);
    }
    snap_leaders_free(&leaders);
}
