// The largest groups, their names, and the bars that compare them.
#include "output/plot_leaders.h"
#include <math.h>

enum { USUAL_BARS = 12 };

uint64_t snap_measure_of(const snap_group *group, snap_measure measure) {
    return measure == SNAP_MEASURE_PEAK    ? group->peak
           : measure == SNAP_MEASURE_BYTES ? (uint64_t)group->bytes
                                           : group->blocks;
}

// Keeps `places` in order, and no longer than `top`. Of equals, the group that was met first leads.
static void enter(snap_leaders *leaders, size_t place, snap_measure measure, size_t top) {
    const snap_group *groups = leaders->groups.list.at;
    size_t *places = leaders->places.at, row = leaders->places.count;
    for (;
         row && snap_measure_of(&groups[places[row - 1]], measure) < snap_measure_of(&groups[place], measure);
         row--)
        places[row] = places[row - 1];
    places[row] = place;
    leaders->others += leaders->places.count == top;
    leaders->places.count += leaders->places.count < top;
}

bool snap_find_leaders(const snap_plotter *plotter, snap_measure measure, size_t usual,
                       snap_leaders *leaders) {
    const snap_plot_options *options = plotter->options;
    const snap_device *device = plotter->device;
    snap_error *error = plotter->figure->error;
    size_t top = options->top ? options->top : usual;
    snap_attribution *attribution = &plotter->view->input->attribution;
    snap_span whole = {.after = device->opening_event, .until = device->last.event};
    if (!snap_plot_check(
            plotter,
            !plotter->figure->failed &&
                snap_groups_open(&leaders->groups, attribution, device->number, &options->grouping, error) &&
                snap_groups_over(&leaders->groups, device, whole, options->metric, error) &&
                snap_reserve(&leaders->places, top + 1, error) &&
                snap_extend(&leaders->rows, leaders->groups.list.count, error)))
        return false;
    for (size_t i = 0; i < leaders->groups.list.count; i++)
        if (snap_measure_of(&leaders->groups.list.at[i], measure))
            enter(leaders, i, measure, top);
    for (size_t i = 0; i < leaders->rows.count; i++)
        leaders->rows.at[i] = leaders->places.count;
    for (size_t row = 0; row < leaders->places.count; row++)
        leaders->rows.at[leaders->places.at[row]] = row;
    return leaders->places.count > 0;
}

void snap_leaders_free(snap_leaders *leaders) {
    snap_groups_free(&leaders->groups);
    free(leaders->places.at);
    free(leaders->rows.at);
}

// A path without its directories, except the one that gives a name such as __init__.py its meaning. Code that
// is compiled from a string can have any name, so a slash after a space or a bracket ends no directory.
static const char *short_path(const char *path) {
    const char *name = path, *before = path;
    for (const char *at = path; *at; at++)
        if ((*at == '/' || *at == '\\') && at[1] && (at == path || !strchr(" <", at[-1]))) {
            before = name;
            name = at + 1;
        }
    return !strncmp(name, "__", 2) ? before : name;
}

static const char *short_key(snap_figure *figure, const snap_groups *groups, const snap_group *group) {
    const char *label = "";
    for (size_t i = 0; i < groups->grouping.count; i++) {
        snap_key key = groups->grouping.keys[i];
        const char *part = snap_figure_text(figure, "%s", snap_group_part(groups, group, i).at);
        if (key == SNAP_BY_SITE || key == SNAP_BY_STACK || key == SNAP_BY_FUNCTION || key == SNAP_BY_FILE)
            part = short_path(part);
        label = snap_figure_text(figure, "%s%s%s", label, i ? " | " : "", part);
    }
    return label;
}

// The length of `file:line:function`, or of its `file:line`.
static int place_length(const char *frame, bool without_function) {
    const char *function = without_function ? strrchr(frame, ':') : NULL;
    return (int)(function ? (size_t)(function - frame) : strlen(frame));
}

snap_series *snap_leader_series(const snap_plotter *plotter, snap_panel *panel, const snap_leaders *leaders,
                                size_t row, snap_shape shape) {
    snap_figure *figure = plotter->figure;
    const snap_group *group = &leaders->groups.list.at[leaders->places.at[row]];
    const char *name = snap_figure_text(figure, "%s", group->key.at),
               *label = short_key(figure, &leaders->groups, group);
    if (group->via.size) {
        name = snap_figure_text(figure, "%s via %s", name, group->via.at);
        // Where a package's frame tells the parts of a site apart, the site's function can go.
        const char *via = short_path(group->via.at);
        label = snap_figure_text(figure, "%.*s via %.*s",
                                 place_length(label, leaders->groups.grouping.count == 1), label,
                                 place_length(via, plotter->options->in_text), via);
    }
    if (group->op.size) {
        name = snap_figure_text(figure, "%s (%s)", name, group->op.at);
        label = snap_figure_text(figure, "%s (%s)", label, group->op.at);
    }
    return snap_figure_series(
        figure, panel, (snap_series){.shape = shape, .name = name, .label = label, .colour = SNAP_HUE_BLUE});
}

const char *snap_measure_title(const snap_plotter *plotter, snap_measure measure) {
    if (measure != SNAP_MEASURE_PEAK)
        return measure == SNAP_MEASURE_BYTES ? "bytes allocated" : "blocks allocated";
    return snap_figure_text(plotter->figure, plotter->has_history ? "most %s at once" : "%s when dumped",
                            snap_metric_names[plotter->options->metric]);
}

const char *snap_grouping_title(const snap_plotter *plotter) {
    const snap_grouping *grouping = &plotter->options->grouping;
    const char *title = "by";
    for (size_t i = 0; i < grouping->count; i++)
        title = snap_figure_text(plotter->figure, "%s %s%s", title, i ? "and " : "",
                                 snap_key_names[grouping->keys[i]]);
    return title;
}

void snap_plot_bars(const snap_plotter *plotter) {
    snap_figure *figure = plotter->figure;
    snap_measure measure = plotter->options->measure;
    snap_leaders leaders = {0};
    if (snap_find_leaders(plotter, measure, USUAL_BARS, &leaders)) {
        const char *title = snap_figure_text(figure, "%s, %s", snap_measure_title(plotter, measure),
                                             snap_grouping_title(plotter));
        if (leaders.others)
            title = snap_figure_text(figure, "%s (top %zu of %s)", title, leaders.places.count,
                                     snap_readable_count(leaders.places.count + leaders.others).text);
        snap_panel *panel = snap_plot_panel(plotter, "bars", title);
        panel->unit = measure == SNAP_MEASURE_COUNT ? SNAP_UNIT_COUNT : SNAP_UNIT_BYTES;
        for (size_t row = 0; row < leaders.places.count; row++) {
            uint64_t value = snap_measure_of(&leaders.groups.list.at[leaders.places.at[row]], measure);
            snap_figure_sample(figure, snap_leader_series(plotter, panel, &leaders, row, SNAP_SHAPE_BAR),
                               (snap_sample){NAN, SNAP_NO_EVENT, value});
        }
    }
    snap_leaders_free(&leaders);
}

bool snap_holdings_open(snap_holdings *holdings, const snap_plotter *plotter, snap_leaders *leaders) {
    snap_error *error = plotter->figure->error;
    *holdings = (snap_holdings){.plotter = plotter, .leaders = leaders};
    snap_cursor_open(&holdings->cursor, plotter->trace, plotter->device, error);
    holdings->held = snap_calloc(leaders->places.count + 1, sizeof *holdings->held, error);
    bool done = holdings->held != NULL;
    for (size_t slot = 0; done && slot < holdings->cursor.blocks.count; slot++)
        done = snap_holdings_update(holdings, &holdings->cursor.blocks.at[slot], slot, true);
    return snap_plot_check(plotter, done);
}

void snap_holdings_close(snap_holdings *holdings) {
    snap_plot_check(holdings->plotter, snap_cursor_close(&holdings->cursor));
    free(holdings->held);
    free(holdings->slots.at);
}
