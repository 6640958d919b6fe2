// Every part of snap-model's report. The input is tried as a whole file and, since a mutation seldom survives
// a zip's checksums, as the pickles of a sound archive.
#include <snap/checkpoint_report.h>
#include <snap/spool.h>
#include <stdio.h>
#include <unistd.h>
#include <zip.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition) {
    if (!condition)
        abort();
}

static void report_on(const char *path, snap_sink *sink) {
    snap_checkpoint checkpoint = {0};
    snap_model_report report = {&checkpoint, 1024};
    snap_error error;
    if (snap_checkpoint_open(&checkpoint, path, &error) && snap_checkpoint_measure(&checkpoint, &error)) {
        uint64_t bytes = 0;
        for (size_t i = 0; i < checkpoint.memory.count; i++)
            bytes += checkpoint.memory.at[i].bytes;
        require(bytes == checkpoint.bytes);
        snap_write_model_page(&report, sink, &error);
        for (size_t part = 0; part < SNAP_MODEL_PICKLES; part++)
            if (snap_model_views[part].text)
                snap_model_views[part].text(&report, sink, &error);
    }
    snap_checkpoint_free(&checkpoint);
    if (snap_checkpoint_open(&checkpoint, path, &error))
        snap_model_views[SNAP_MODEL_PICKLES].text(&report, sink, &error);
    snap_checkpoint_free(&checkpoint);
}

static void add(zip_t *archive, const char *name, const void *bytes, size_t size) {
    zip_int64_t index = zip_file_add(archive, name, zip_source_buffer(archive, bytes, size, 0), 0);
    require(index >= 0 && zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char code[] = "def f(x):\n  y = x\n\n  return y";
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/snap-fuzz-%d.pt", snap_temporary_folder(), (int)getpid());
    snap_sink sink = {0};
    snap_error error;
    FILE *file = fopen(path, "wb");
    require(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    require(snap_sink_open(&sink, "/dev/null", &error));
    report_on(path, &sink);

    zip_t *archive = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    require(archive);
    add(archive, "a/data.pkl", data, size);
    add(archive, "a/data/0", code, sizeof code);
    add(archive, "a/constants.pkl", ").", 2);
    add(archive, "a/code/f.py", code, sizeof code - 1);
    add(archive, "a/code/f.py.debug_pkl", data, size);
    require(zip_close(archive) == 0);
    report_on(path, &sink);
    unlink(path);
    snap_sink_free(&sink);
    return 0;
}
