// Decimal digits. Tables print tens of millions of numbers, so digits are looked up four at a time, without
// printf.
#ifndef SNAP_BASE_DIGITS_H
#define SNAP_BASE_DIGITS_H

#include "base/bytes.h"

enum { SNAP_EIGHT_DIGITS = 100000000, SNAP_LONGEST_NUMBER = 32 };
#define SNAP_ASCII_ZEROS UINT64_C(0x3030303030303030)

// The four digits of each number below 10,000, one a byte, the first in the lowest.
extern const uint32_t snap_four_digits[10000];

// Likewise the eight of a number below 10^8.
SNAP_INLINE uint64_t snap_spread_digits(uint64_t number) {
    uint32_t both = (uint32_t)number;
    return snap_four_digits[both / 10000] | (uint64_t)snap_four_digits[both % 10000] << 32;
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
