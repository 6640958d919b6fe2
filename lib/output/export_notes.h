// Writes the notes that lib/allocator/notes.h describes.
#ifndef SNAP_OUTPUT_EXPORT_NOTES_H
#define SNAP_OUTPUT_EXPORT_NOTES_H

#include "output/export_values.h"
#include <snap/trace.h>

// The key and its value; nothing where replay needs no help.
bool snap_export_notes(snap_exporter *out, const snap_trace *trace);

#endif
