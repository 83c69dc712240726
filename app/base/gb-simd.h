/* gb-simd.h: vector instructions chosen at run time. */
#pragma once

#include <stdint.h> /* defines __GLIBC__ */

/* Marks a function of plain loops for the compiler to vectorize, once for AVX2 and once for any
 * processor.  The choice is made by the dynamic loader, before ThreadSanitizer is ready for it. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)                               \
    && !defined(__SANITIZE_THREAD__)
#define GB_VECTORIZED __attribute__ ((noinline, target_clones ("avx2", "default"), optimize ("O3")))
#else
#define GB_VECTORIZED
#endif

#define GB_MASK_BYTES 64

/* Bit i is set if byte i of @text, which has GB_MASK_BYTES, is @wanted. */
__attribute__ ((always_inline)) static inline uint64_t
gb_mask_bytes (const char *text, char wanted)
{
  uint64_t mask = 0;

#ifdef __SSE2__
  typedef char Bytes __attribute__ ((vector_size (16), aligned (1), may_alias));

#pragma GCC unroll 4
  for (int i = 0; i < GB_MASK_BYTES; i += 16)
    mask |= (uint64_t) __builtin_ia32_pmovmskb128 ((Bytes) (*(const Bytes *) (text + i) == wanted))
            << i;
#else
  for (int i = 0; i < GB_MASK_BYTES; i++)
    mask |= (uint64_t) (text[i] == wanted) << i;
#endif
  return mask;
}
