// Writes the parts and their manifest in a hidden folder, which gets its name once every part has been
// checked.
#include "output/folder.h"
#include "output/parts_plan.h"
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <snap/export.h>
#include <snap/interrupt.h>
#include <snap/json_writer.h>
#include <snap/parallel.h>
#include <snap/stream.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_AT_ONCE = 2 }; // cutting takes about half of the time, and each part in hand takes memory

const char *const snap_part_format_names[] = {"binary", "text", "pickle", "json", NULL};
static const char *const endings[] = {"snap", "txt", "pickle", "json"};

typedef struct file_name {
    char text[32];
} file_name;

typedef struct file_path {
    char text[PATH_MAX + sizeof(file_name) + 1];
} file_path;

typedef struct job {
    const snap_trace *whole;
    const snap_parts_options *options;
    const char *folder;
    const char *hidden;
    snap_plan plan;

    // Parts are cut in turn, and written and checked side by side.
    pthread_mutex_t lock;
    snap_slicer *slicer;
    size_t next;
    bool failed;
    snap_error *error;
} job;

bool snap_write_part(const snap_trace *part, snap_part_format format, snap_sink *sink, snap_error *error) {
    if (format < SNAP_PART_PICKLE)
        return snap_stream_write(part, format == SNAP_PART_TEXT ? SNAP_TEXT : SNAP_BINARY, sink, error);
    snap_export_options options = {.format =
                                       format == SNAP_PART_JSON ? SNAP_EXPORT_JSON : SNAP_EXPORT_PICKLE};
    return snap_export(part, &options, sink, error);
}

// All numbers are equally long, so that names sort in order.
static file_name name_of(const job *self, size_t part, snap_part_format format) {
    file_name name;
    int digits = 3 + (self->plan.parts > 1000) + (self->plan.parts > 10000);
    (void)snprintf(name.text, sizeof name.text, "part-%0*u.%s", digits, (unsigned)part, endings[format]);
    return name;
}

static file_path path_of(const job *self, file_name name) {
    file_path path;
    (void)snprintf(path.text, sizeof path.text, "%s/%s", self->hidden, name.text);
    return path;
}

static bool save(const job *self, const snap_trace *part, size_t number, snap_part_format format,
                 snap_error *error) {
    snap_sink sink;
    bool done = snap_sink_open(&sink, path_of(self, name_of(self, number, format)).text, error) &&
                snap_write_part(part, format, &sink, error) && snap_sink_commit(&sink, error);
    snap_sink_free(&sink);
    return done;
}

// Reading JSON takes json-c, so a JSON part is checked through the pickle that the same walk writes.
static bool save_and_check(const job *self, snap_trace *part, size_t number, snap_error *error) {
    snap_part_format format = self->options->format,
                     checked = format == SNAP_PART_JSON ? SNAP_PART_PICKLE : format;
    file_path path = path_of(self, name_of(self, number, checked));
    bool saved = save(self, part, number, format, error) &&
                 (checked == format || save(self, part, number, checked, error));
    snap_trace_free(part);
    if (!saved)
        return false;
    if (!snap_check_part(self->whole, &self->plan, number, path.text, error))
        return snap_fail_at(error, "%s/%s", self->folder, name_of(self, number, format).text);
    return checked == format || unlink(path.text) == 0 || snap_fail_errno(error, errno, "%s", path.text);
}

static void make_part(void *context, size_t turn) {
    job *self = context;
    const snap_progress *progress = &self->options->progress;
    snap_trace part = {0};
    snap_error error;
    (void)turn;
    pthread_mutex_lock(&self->lock);
    size_t number = self->next++;
    if (progress->report)
        progress->report(progress->context, number, self->plan.parts);
    const snap_window *windows = self->plan.windows + number * self->whole->devices.count;
    bool cut = !self->failed && snap_check_interrupts(self->error) &&
               snap_slicer_cut(self->slicer, windows, self->next == self->plan.parts, &part);
    self->failed = !cut;
    pthread_mutex_unlock(&self->lock);
    if (cut && !save_and_check(self, &part, number, &error)) {
        pthread_mutex_lock(&self->lock);
        if (!self->failed)
            *self->error = error;
        self->failed = true;
        pthread_mutex_unlock(&self->lock);
    }
    snap_trace_free(&part);
}

static void describe_piece(snap_json *json, const snap_device *device, const snap_piece *piece,
                           int64_t last) {
    snap_json_open(json, NULL, '{');
    if (device->number == SNAP_HOST)
        snap_json_string(json, "device", "host");
    else
        snap_json_unsigned(json, "device", device->number);
    snap_json_string(json, "quality", snap_quality_names[device->quality]);
    snap_json_unsigned(json, "events", piece->events);
    if (piece->events) {
        snap_json_signed(json, "first_event", piece->first);
        snap_json_signed(json, "last_event", last);
    }
    snap_json_close(json, '}');
}

static bool save_manifest(const job *self) {
    size_t devices = self->whole->devices.count;
    snap_sink sink;
    if (!snap_sink_open(&sink, path_of(self, (file_name){"manifest.json"}).text, self->error))
        return false;
    snap_json json = {.sink = &sink};
    snap_json_open(&json, NULL, '{');
    snap_json_unsigned(&json, "version", SNAP_MANIFEST_VERSION);
    snap_json_string(&json, "source", self->whole->source);
    snap_json_string(&json, "format", snap_part_format_names[self->options->format]);
    snap_json_open(&json, "parts", '[');
    for (size_t part = 0; part < self->plan.parts; part++) {
        snap_json_open(&json, NULL, '{');
        snap_json_string(&json, "file", name_of(self, part, self->options->format).text);
        snap_json_open(&json, "devices", '[');
        for (size_t i = 0, place = part * devices; i < devices; i++, place++)
            describe_piece(&json, self->whole->devices.at[i], &self->plan.pieces[place],
                           self->plan.windows[place].until);
        snap_json_close(&json, ']');
        snap_json_close(&json, '}');
    }
    snap_json_close(&json, ']');
    snap_json_close(&json, '}');
    snap_put_char(&sink, '\n');
    bool done = snap_sink_commit(&sink, self->error);
    snap_sink_free(&sink);
    return done;
}

static bool make_parts(job *self, snap_trace *whole) {
    if (!snap_plan_parts(whole, self->options, &self->plan, self->error) ||
        !(self->slicer = snap_slicer_new(whole, self->error)))
        return false;
    snap_parallel(self->plan.parts, MOST_AT_ONCE, make_part, self);
    return !self->failed && save_manifest(self);
}

bool snap_write_parts(snap_trace *whole, const char *folder, const snap_parts_options *options,
                      snap_error *error) {
    snap_folder draft;
    if (!snap_folder_begin(&draft, folder, error))
        return false;
    job self = {whole, options, folder, draft.hidden, .lock = PTHREAD_MUTEX_INITIALIZER, .error = error};
    bool done = make_parts(&self, whole) && snap_folder_publish(&draft, error);
    if (!done)
        snap_folder_discard(&draft);
    snap_slicer_free(self.slicer);
    snap_plan_free(&self.plan);
    return done;
}
