#ifndef SNAP_ALLOCATOR_SKIPPED_H
#define SNAP_ALLOCATOR_SKIPPED_H

#include "allocator/survey.h"

// Whether skip_actions left out the `segment_alloc` events of a device that otherwise replayed well.
bool snap_lacks_segment_events(const snap_survey *survey, const snap_device *built, bool *lacks,
                               snap_error *error);

#endif
