// A counter over events or time, in a layer for each of the largest groups.
#include "output/plot_leaders.h"

enum { USUAL_LAYERS = 9, FEW_LAYERS = 6, UNCOLOURED = 0xffffff };

// The layers are read at the events that thinning kept of the counter, so their top is the counter itself.
static void fill_layers(const snap_plotter *plotter, snap_leaders *leaders, const snap_samples *curve,
                        snap_series **layers) {
    snap_holdings holdings;
    bool done = snap_holdings_open(&holdings, plotter, leaders);
    for (size_t i = 0; done && i < curve->count; i++) {
        snap_sample sample = curve->at[i];

        holdings.cursor.stop = sample.event;
        while (snap_holdings_next(&holdings))
            continue;
        uint64_t unused = holdings.cursor.counters[plotter->options->metric];
        for (size_t row = 0; row <= leaders->places.count + 1; row++) {
            sample.value = row <= leaders->places.count ? holdings.held[row] : unused;
            unused -= SNAP_MIN(unused, sample.value);
            if (layers[row])
                snap_figure_sample(plotter->figure, layers[row], sample);
        }
    }
    snap_holdings_close(&holdings);
}

// How much a layer moves up and down, for its size.
static double restlessness(const snap_series *layer) {
    double moved = 0, area = 1;
    for (size_t i = 1; i < layer->samples.count; i++) {
        uint64_t before = layer->samples.at[i - 1].value, now = layer->samples.at[i].value;
        moved += (double)(SNAP_MAX(before, now) - SNAP_MIN(before, now));
        area += (double)now;
    }
    return moved / area;
}

static int by_calm(const void *left, const void *right) {
    const snap_series *a = *(snap_series *const *)left, *b = *(snap_series *const *)right;
    int order = SNAP_ORDER(restlessness(a), restlessness(b));
    return order ? order : strcmp(a->name, b->name);
}

static bool has_colour(const snap_panel *panel, uint32_t colour) {
    size_t i = 0;
    while (i < panel->series.count && panel->series.at[i]->colour != colour)
        i++;
    return i < panel->series.count;
}

// A category has the same colour in every figure, and any other group in every panel. Else UNCOLOURED.
static uint32_t known_colour(const snap_plotter *plotter, const char *name) {
    const snap_grouping *grouping = &plotter->options->grouping;
    unsigned category = SNAP_BUILTIN_CATEGORIES;
    snap_error ignored;
    if (grouping->count == 1 && grouping->keys[0] == SNAP_BY_CATEGORY &&
        snap_parse_category(&(snap_rules){0}, snap_text_of(name), &category, &ignored))
        return snap_hue(category);
    for (size_t i = 0; i + 1 < plotter->figure->panels.count; i++) {
        const snap_panel *panel = plotter->figure->panels.at[i];
        for (size_t k = 0; k < panel->series.count; k++)
            if (!strcmp(panel->series.at[k]->name, name))
                return panel->series.at[k]->colour;
    }
    return UNCOLOURED;
}

static void colour_layers(const snap_plotter *plotter, const snap_panel *panel) {
    snap_series **layers = panel->series.at;
    for (size_t i = 0; i < panel->series.count; i++)
        layers[i]->colour = UNCOLOURED;
    for (size_t i = 0; i < panel->series.count; i++) {
        uint32_t colour = known_colour(plotter, layers[i]->name);
        layers[i]->colour = has_colour(panel, colour) ? UNCOLOURED : colour;
    }
    for (size_t i = 0, next = 0; i < panel->series.count; i++) {
        while (next < SNAP_HUES && has_colour(panel, snap_hue(next)))
            next++;
        if (layers[i]->colour == UNCOLOURED)
            layers[i]->colour = snap_hue(next++);
    }
}

static void add_layers(const snap_plotter *plotter, snap_leaders *leaders, const snap_samples *curve,
                       snap_series **layers) {
    snap_figure *figure = plotter->figure;
    snap_metric metric = plotter->options->metric;
    size_t count = leaders->places.count;
    snap_panel *panel = snap_plot_panel(
        plotter, "stacked",
        snap_figure_text(figure, "%s %s, peak %s", snap_metric_names[metric], snap_grouping_title(plotter),
                         snap_readable_size(plotter->device->peaks[metric].bytes).text));
    panel->x = snap_plot_axis(plotter);
    for (size_t row = 0; row < count; row++)
        layers[row] = snap_leader_series(plotter, panel, leaders, row, SNAP_SHAPE_LAYER);
    colour_layers(plotter, panel);
    if (leaders->others)
        layers[count] = snap_figure_series(
            figure, panel,
            (snap_series){
                .shape = SNAP_SHAPE_LAYER,
                .name = "(other)",
                .colour = SNAP_HUE_GREY,
                .label = snap_figure_text(figure, "(%s more)", snap_readable_count(leaders->others).text)});
    if (metric == SNAP_RESERVED)
        layers[count + 1] = snap_figure_series(
            figure, panel,
            (snap_series){
                .shape = SNAP_SHAPE_LAYER, .name = "(unused)", .label = "(unused)", .colour = SNAP_HUE_PALE});
    fill_layers(plotter, leaders, curve, layers);
    // Calm layers go to the bottom, where they don't take on the shape of the others.
    if (!figure->failed)
        qsort((void *)panel->series.at, count, sizeof(snap_series *), by_calm);
    snap_plot_ooms(plotter, panel);
}

void snap_plot_stacked(const snap_plotter *plotter) {
    snap_leaders leaders = {0};
    snap_samples curve = {0};
    if (plotter->has_history &&
        snap_find_leaders(plotter, SNAP_MEASURE_PEAK, plotter->options->in_text ? FEW_LAYERS : USUAL_LAYERS,
                          &leaders) &&
        snap_plot_moments(plotter, plotter->options->metric, &curve)) {
        snap_series **layers = (snap_series **)snap_calloc(leaders.places.count + 2, sizeof(snap_series *),
                                                           plotter->figure->error);
        if (snap_plot_check(plotter, layers) && layers)
            add_layers(plotter, &leaders, &curve, layers);
        free((void *)layers);
    }
    free(curve.at);
    snap_leaders_free(&leaders);
}
