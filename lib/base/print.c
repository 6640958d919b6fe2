// Numbers into a sink. Tables print tens of millions, so eight digits are made at a time, without printf.
#include "base/bytes.h"
#include <snap/sink.h>
#include <stdarg.h>
#include <stdio.h>

enum { EIGHT_DIGITS = 100000000, LONGEST_NUMBER = 32 };
#define ASCII_ZEROS UINT64_C(0x3030303030303030)

// The digits of a number below 10^8, one a byte, the first in the lowest.
SNAP_INLINE uint64_t spread_digits(uint64_t number) {
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x7f0000007f);
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & UINT64_C(0xf000f000f000f);
    return tens | (twos - tens * 10) << 8;
}

SNAP_INLINE char *put_leading(char *at, uint64_t number) {
    uint64_t digits = spread_digits(number);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    snap_store64(at, (digits | ASCII_ZEROS) >> zeros * 8);
    return at + 8 - zeros;
}

SNAP_INLINE char *put_eight(char *at, uint64_t number) {
    snap_store64(at, spread_digits(number) | ASCII_ZEROS);
    return at + 8;
}

void snap_put_unsigned(snap_sink *sink, uint64_t number) {
    if (!snap_sink_reserve(sink, LONGEST_NUMBER))
        return;
    char *at = sink->bytes + sink->size;
    uint64_t high = number / EIGHT_DIGITS;
    if (!high) {
        at = put_leading(at, number);
    } else {
        at = high < EIGHT_DIGITS ? put_leading(at, high)
                                 : put_eight(put_leading(at, high / EIGHT_DIGITS), high % EIGHT_DIGITS);
        at = put_eight(at, number % EIGHT_DIGITS);
    }
    sink->size = (size_t)(at - sink->bytes);
}

void snap_put_signed(snap_sink *sink, int64_t number) {
    if (number < 0)
        snap_put_char(sink, '-');
    snap_put_unsigned(sink, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void snap_put_hex(snap_sink *sink, uint64_t number) {
    if (!snap_sink_reserve(sink, LONGEST_NUMBER))
        return;
    char *at = sink->bytes + sink->size;
    *at++ = '0';
    *at++ = 'x';
    for (int shift = (63 - __builtin_clzll(number | 1)) & ~3; shift >= 0; shift -= 4)
        *at++ = "0123456789abcdef"[number >> shift & 15];
    sink->size = (size_t)(at - sink->bytes);
}

void snap_printf(snap_sink *sink, const char *format, ...) {
    for (size_t room = 128; snap_sink_reserve(sink, room);) {
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(sink->bytes + sink->size, room + 1, format, arguments);
        va_end(arguments);
        size_t size = (size_t)SNAP_MAX(length, 0);
        if (size <= room) {
            sink->size += size;
            return;
        }
        room = size;
    }
}
