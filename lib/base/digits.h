// Decimal digits. Tables print tens of millions of numbers, so eight digits are made at a time, without
// printf.
#ifndef SNAP_BASE_DIGITS_H
#define SNAP_BASE_DIGITS_H

#include "base/bytes.h"

enum { SNAP_EIGHT_DIGITS = 100000000, SNAP_LONGEST_NUMBER = 32 };
#define SNAP_ASCII_ZEROS UINT64_C(0x3030303030303030)

// The digits of a number below 10^8, one a byte, the first in the lowest.
SNAP_INLINE uint64_t snap_spread_digits(uint64_t number) {
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x7f0000007f);
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & UINT64_C(0xf000f000f000f);
    return tens | (twos - tens * 10) << 8;
}

SNAP_INLINE char *snap_write_leading(char *at, uint64_t number) {
    uint64_t digits = snap_spread_digits(number);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    snap_store64(at, (digits | SNAP_ASCII_ZEROS) >> zeros * 8);
    return at + 8 - zeros;
}

SNAP_INLINE char *snap_write_eight(char *at, uint64_t number) {
    snap_store64(at, snap_spread_digits(number) | SNAP_ASCII_ZEROS);
    return at + 8;
}

// Needs SNAP_LONGEST_NUMBER bytes of room, and returns the end of the digits.
SNAP_INLINE char *snap_write_unsigned(char *at, uint64_t number) {
    uint64_t high = number / SNAP_EIGHT_DIGITS;
    if (!high)
        return snap_write_leading(at, number);
    if (high < SNAP_EIGHT_DIGITS)
        at = snap_write_leading(at, high);
    else
        at = snap_write_eight(snap_write_leading(at, high / SNAP_EIGHT_DIGITS), high % SNAP_EIGHT_DIGITS);
    return snap_write_eight(at, number % SNAP_EIGHT_DIGITS);
}

#endif
