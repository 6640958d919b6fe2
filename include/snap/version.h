// The release. Stored formats have versions of their own.
#ifndef SNAP_VERSION_H
#define SNAP_VERSION_H

#define SNAP_VERSION "0.1.0"

#endif
