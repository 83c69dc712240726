/* gb-input-limits.h: how much of an input is looked at first, and how far it may unpack. */
#pragma once

#define GB_INPUT_HEAD_SIZE 65536

/* Unpacking more than the allowance plus so many times the bytes read is a GB_ERROR_LIMIT. */
#define GB_INPUT_RATIO_LIMIT 10000
#define GB_INPUT_RATIO_ALLOWANCE (64 << 20)
