/* gb-etl-xca.h: the three decompressors of MS-XCA, which .etl buffers use. */
#pragma once

#include <glib.h>

/* As a trace's first buffer numbers them. */
typedef enum
{
  GB_XCA_LZNT1 = 2,
  GB_XCA_XPRESS = 3,
  GB_XCA_XPRESS_HUFFMAN = 4,
} GbXcaFormat;

/* Expands @input until @output is full, and returns how many bytes that gave: fewer than
 * @output_size if the input is cut or damaged.  Bytes past those are undefined. */
gsize gb_xca_expand (GbXcaFormat format, const guint8 *input, gsize input_size, guint8 *output,
                     gsize output_size);
