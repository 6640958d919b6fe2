// Little-endian numbers at any alignment, and moving bytes through descriptors.
#ifndef SNAP_BASE_BYTES_H
#define SNAP_BASE_BYTES_H

#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are loaded and stored as they lie");

#define SNAP_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define SNAP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SNAP_INLINE static inline __attribute__((always_inline))
#define SNAP_RARE static __attribute__((noinline))

SNAP_INLINE uint64_t snap_load64(const void *bytes) {
    uint64_t number;
    memcpy(&number, bytes, sizeof number);
    return number;
}

SNAP_INLINE uint32_t snap_load32(const void *bytes) {
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return number;
}

SNAP_INLINE void snap_store64(void *bytes, uint64_t number) {
    memcpy(bytes, &number, sizeof number);
}

// The bits of the lowest `size` bytes; all of them from 8 to 15.
SNAP_INLINE uint64_t snap_low_bytes(unsigned size) {
    static const uint64_t masks[16] = {0,          0xff,         0xffff,         0xffffff,
                                       0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                       UINT64_MAX, UINT64_MAX,   UINT64_MAX,     UINT64_MAX,
                                       UINT64_MAX, UINT64_MAX,   UINT64_MAX,     UINT64_MAX};
    return masks[size];
}

// The stages of a pipe then wake each other far less often. It does nothing to other files.
void snap_widen_pipe(int descriptor);
// Returns 0, or the errno.
int snap_write_all(int descriptor, const void *bytes, size_t size);

#endif
