#include <snap/cli.h>

static const snap_example examples[] = {
    {"snap-unpickle x.pickle | snap-replay | snap-peak", "the whole pipeline, stage by stage"},
    {"snap-unpickle -f text x.pickle | head", "look at the snapshot as it was dumped"},
    {0},
};

static bool run(snap_cli *cli, snap_error *error) {
    snap_encoding encoding;
    snap_sink *output = snap_cli_encoding(cli, &encoding, error) ? snap_cli_output(cli, error) : NULL;
    if (!output)
        return false;
    snap_load_options options = cli->input.load;
    if (snap_sink_is_terminal(output))
        options.progress.report = NULL;
    snap_trace trace = {0};
    snap_stream_writer *writer = snap_stream_follow(&trace, encoding, output, error);
    bool done = writer && snap_load_unreplayed(&trace, cli->files.at[0], &options, error) &&
                snap_stream_finish(writer, error);
    snap_stream_writer_free(writer);
    snap_trace_free(&trace);
    return done;
}

static const snap_tool tool = {
    .name = "snap-unpickle",
    .summary = "turn a PyTorch memory snapshot into a raw stream",
    .examples = examples,
    .with = SNAP_WITH_STREAM,
    .run = run,
};

int main(int argc, char **argv) {
    return snap_main(&tool, argc, argv);
}
