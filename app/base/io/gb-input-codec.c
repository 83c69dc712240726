/* gb-input-codec.c: compressed streams.
 *
 * A stream may have several members, one after another.  Every byte that can be decoded is handed
 * on before a cut or a damaged place is reported.
 */
#include "base/io/gb-input-source-private.h"

#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#define INPUT_BLOCK (128 << 10)
#define WINDOW_LOG_LIMIT 29

typedef enum
{
  STEP_MORE,
  STEP_MEMBER_END,
  STEP_DAMAGED,
} Step;

typedef struct
{
  guint8 *next;
  gsize left;
} Span;

typedef union
{
  z_stream gzip;
  bz_stream bzip2;
  lzma_stream xz;
  ZSTD_DStream *zstd;
} State;

typedef struct
{
  const char *magic;
  gsize magic_length;
  gboolean (*begin) (State *state);
  Step (*step) (State *state, Span *in, Span *out);
  void (*end) (State *state);
} Codec;

typedef struct
{
  GbSource source;
  const Codec *codec;
  State state;
  gboolean in_member;
  gboolean failed;
  Span in;
  guint8 block[INPUT_BLOCK];
} Decompressor;

static void
leave (Span *span, gsize left)
{
  span->next += span->left - left;
  span->left = left;
}

static gboolean
gzip_begin (State *state)
{
  return inflateInit2 (&state->gzip, MAX_WBITS + 16) == Z_OK;
}

static Step
gzip_step (State *state, Span *in, Span *out)
{
  z_stream *stream = &state->gzip;
  int status;

  stream->next_in = in->next;
  stream->avail_in = in->left;
  stream->next_out = out->next;
  stream->avail_out = out->left;
  status = inflate (stream, Z_NO_FLUSH);
  leave (in, stream->avail_in);
  leave (out, stream->avail_out);
  if (status == Z_STREAM_END)
    return STEP_MEMBER_END;
  return status == Z_OK || status == Z_BUF_ERROR ? STEP_MORE : STEP_DAMAGED;
}

static void
gzip_end (State *state)
{
  inflateEnd (&state->gzip);
}

static gboolean
bzip2_begin (State *state)
{
  return BZ2_bzDecompressInit (&state->bzip2, 0, 0) == BZ_OK;
}

static Step
bzip2_step (State *state, Span *in, Span *out)
{
  bz_stream *stream = &state->bzip2;
  int status;

  stream->next_in = (char *) in->next;
  stream->avail_in = in->left;
  stream->next_out = (char *) out->next;
  stream->avail_out = out->left;
  status = BZ2_bzDecompress (stream);
  leave (in, stream->avail_in);
  leave (out, stream->avail_out);
  if (status == BZ_STREAM_END)
    return STEP_MEMBER_END;
  return status == BZ_OK ? STEP_MORE : STEP_DAMAGED;
}

static void
bzip2_end (State *state)
{
  BZ2_bzDecompressEnd (&state->bzip2);
}

static gboolean
xz_begin (State *state)
{
  return lzma_stream_decoder (&state->xz, 1 << WINDOW_LOG_LIMIT, 0) == LZMA_OK;
}

static Step
xz_step (State *state, Span *in, Span *out)
{
  lzma_stream *stream = &state->xz;
  lzma_ret status;

  stream->next_in = in->next;
  stream->avail_in = in->left;
  stream->next_out = out->next;
  stream->avail_out = out->left;
  status = lzma_code (stream, LZMA_RUN);
  leave (in, stream->avail_in);
  leave (out, stream->avail_out);
  if (status == LZMA_STREAM_END)
    return STEP_MEMBER_END;
  return status == LZMA_OK || status == LZMA_BUF_ERROR ? STEP_MORE : STEP_DAMAGED;
}

static void
xz_end (State *state)
{
  lzma_end (&state->xz);
}

static gboolean
zstd_begin (State *state)
{
  state->zstd = ZSTD_createDStream ();
  if (state->zstd != NULL)
    ZSTD_DCtx_setParameter (state->zstd, ZSTD_d_windowLogMax, WINDOW_LOG_LIMIT);
  return state->zstd != NULL;
}

static Step
zstd_step (State *state, Span *in, Span *out)
{
  /* A call that fails does not tell how much it wrote, so ask for one block at most. */
  ZSTD_inBuffer from = { in->next, in->left, 0 };
  ZSTD_outBuffer to = { out->next, MIN (out->left, ZSTD_BLOCKSIZE_MAX), 0 };
  gsize status = ZSTD_decompressStream (state->zstd, &to, &from);

  leave (in, in->left - from.pos);
  leave (out, out->left - to.pos);
  if (status == 0)
    return STEP_MEMBER_END;
  return ZSTD_isError (status) ? STEP_DAMAGED : STEP_MORE;
}

static void
zstd_end (State *state)
{
  ZSTD_freeDStream (state->zstd);
}

static const Codec codecs[] = {
  { "\x1f\x8b\x08", 3, gzip_begin, gzip_step, gzip_end },
  { "BZh", 3, bzip2_begin, bzip2_step, bzip2_end },
  { "\3757zXZ", 6, xz_begin, xz_step, xz_end },
  { "\x28\xb5\x2f\xfd", 4, zstd_begin, zstd_step, zstd_end },
  { "\x50\x2a\x4d\x18", 4, zstd_begin, zstd_step,
    zstd_end }, /* pzstd starts with a skipped frame */
};

static gboolean
refill (Decompressor *self)
{
  if (self->in.left == 0)
    self->in = (Span){ self->block, gb_source_read (self->source.inner, self->block, INPUT_BLOCK) };
  return self->in.left > 0;
}

/* FALSE at the end of the stream. */
static gboolean
begin_member (Decompressor *self)
{
  /* Zeros between and after members are padding. */
  while (refill (self) && *self->in.next == 0)
    leave (&self->in, self->in.left - 1);
  if (self->in.left == 0)
    return FALSE;
  memset (&self->state, 0, sizeof self->state);
  self->in_member = self->codec->begin (&self->state);
  self->failed = !self->in_member;
  return self->in_member;
}

static void
end_member (GbSource *source)
{
  Decompressor *self = (Decompressor *) source;

  if (self->in_member)
    self->codec->end (&self->state);
  self->in_member = FALSE;
}

static gsize
decompressor_pull (GbSource *source, guint8 *buffer, gsize length)
{
  Decompressor *self = (Decompressor *) source;
  Span out = { buffer, MIN (length, G_MAXINT) };

  while (out.next == buffer && !self->failed && (self->in_member || begin_member (self)))
    {
      gboolean has_input = refill (self);
      Step step = self->codec->step (&self->state, &self->in, &out);

      self->failed = step == STEP_DAMAGED;
      if (step == STEP_MEMBER_END)
        end_member (source);
      else if (step == STEP_MORE && !has_input && out.next == buffer)
        {
          gb_pipeline_report_cut (source->pipeline);
          return 0;
        }
    }
  if (self->failed)
    gb_pipeline_report_damage (source->pipeline);
  return out.next - buffer;
}

GbSource *
gb_source_new_decompressor (GbSource *inner)
{
  for (const Codec *codec = codecs; codec < codecs + G_N_ELEMENTS (codecs); codec++)
    if (inner->head_length >= codec->magic_length
        && memcmp (inner->head, codec->magic, codec->magic_length) == 0)
      {
        Decompressor *self = gb_source_new (sizeof *self, inner->pipeline, inner);

        self->source.pull = decompressor_pull;
        self->source.clear = end_member;
        self->codec = codec;
        return &self->source;
      }
  return NULL;
}
