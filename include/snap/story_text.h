// A block's story in words.
#ifndef SNAP_STORY_TEXT_H
#define SNAP_STORY_TEXT_H

#include <snap/story.h>

// Tells it to people. Stacks are cleaned, or have `all_frames`.
bool snap_tell_story(snap_sink *sink, snap_attribution *attribution, unsigned device, const snap_story *story,
                     bool all_frames, bool colour, snap_error *error);

#endif
