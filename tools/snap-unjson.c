#include <snap/cli.h>
#include <snap/unjson.h>

static const snap_example examples[] = {
    {"snap-export -f json x.pickle | snap-unjson | snap-peak", "to JSON, and back"},
    {0},
};

static bool read_json(const snap_cli *cli, snap_trace *trace, snap_error *error) {
    const char *path = cli->files.at[0];
    snap_source source;
    bool done = snap_trace_name(trace, path, error) && snap_source_open(&source, path, error);
    if (done) {
        source.progress = cli->input.load.progress;
        done = snap_unjson(&source, trace, error);
        snap_source_close(&source);
        if (!done && error->code)
            return false; // the writer has named its own file
    }
    return done || snap_fail_at(error, "%s", strcmp(path, "-") == 0 ? "standard input" : path);
}

static bool run(snap_cli *cli, snap_error *error) {
    snap_trace trace = {0};
    snap_encoding encoding;
    snap_sink *sink = snap_cli_encoding(cli, &encoding, error) ? snap_cli_output(cli, error) : NULL;
    snap_stream_writer *writer = sink ? snap_stream_follow(&trace, encoding, sink, error) : NULL;
    bool done = writer && read_json(cli, &trace, error) && snap_stream_finish(writer, error);
    snap_stream_writer_free(writer);
    snap_trace_free(&trace);
    return done;
}

static const snap_tool tool = {
    .name = "snap-unjson",
    .summary = "turn a snapshot in JSON into a raw stream",
    .examples = examples,
    .with = SNAP_WITH_STREAM,
    .run = run,
};

int main(int argc, char **argv) {
    return snap_main(&tool, argc, argv);
}
