/* gb-capture-maps.c: from changes to the address space, to commit, images, mappings and stacks.
 *
 * What mprotect() and mremap() do depends on what was there, so each process's mappings are
 * modelled.  The model is kept up during a pause, when blocks end but none starts: those of the
 * mappings that are left start when the pause is over.
 */
#include "import/capture/gb-capture-maps.h"

#include "base/gb-units.h"
#include "capture/gb-capture-records.h"
#include "import/capture/gb-capture-areas.h"
#include "import/capture/gb-capture-text.h"

#define PROTECTION (GB_MAP_READ | GB_MAP_WRITE | GB_MAP_EXECUTE)
#define WAITING (1u << 31)   /* beside the GbMapFlags: it came about during a pause */
#define OWN_COMMIT (1 << 20) /* above what the recorder's libraries add to VmData */

/* The values of a span of `mappings`. */
enum
{
  FLAGS,
  PATH,
  STACK,
};

typedef struct
{
  GbCaptureMaps *maps;
  guint32 thread;
  guint32 stack;
  const char *event; /* or NULL */
} Call;

static void
renew_epoch (GbCaptureMaps *self)
{
  static int last_epoch;

  self->epoch = (guint32) g_atomic_int_add (&last_epoch, 1) + 1;
}

GbCaptureMaps *
gb_capture_maps_new (const GbCaptureTimeline *timeline, guint32 process, guint32 number)
{
  GbCaptureMaps *self = g_new0 (GbCaptureMaps, 1);

  self->timeline = timeline;
  self->writer = timeline->writer;
  self->process = process;
  self->mappings = gb_range_map_new ();
  self->images = gb_range_map_new ();
  self->own = gb_range_map_new ();
  self->areas = gb_range_map_new ();
  self->number = number;
  renew_epoch (self);
  return self;
}

void
gb_capture_maps_free (GbCaptureMaps *self)
{
  gb_range_map_free (self->mappings);
  gb_range_map_free (self->images);
  gb_range_map_free (self->own);
  gb_range_map_free (self->areas);
  g_free (self);
}

guint32
gb_capture_maps_locate (const GbCaptureMaps *self, guint64 address)
{
  const GbSpan *image = gb_range_map_find (self->images, address - 1);

  if (image != NULL)
    return gb_writer_location (self->writer, image->value[GB_IMAGE_MODULE],
                               address - image->value[GB_IMAGE_BIAS], FALSE);
  return gb_range_map_find (self->own, address - 1) == NULL
             ? gb_capture_code_locate (self->timeline->code, self->number, address)
             : 0;
}

static gboolean
is_committed (guint64 flags)
{
  return (flags & (GB_MAP_WRITE | GB_MAP_SHARED | GB_MAP_GROWS)) == GB_MAP_WRITE;
}

static gboolean
records_commit (const Call *call)
{
  return call->maps->timeline->index->header.flags & GB_CAPTURE_COMMIT;
}

/* Rounded outward to pages.  It may be empty. */
static GbSpan
make_span (const GbCaptureMaps *self, guint64 address, guint64 size)
{
  guint64 slack = self->timeline->index->header.page_size - 1;
  guint64 end = address + MIN (size, G_MAXUINT64 - address);

  end = (MIN (end, G_MAXUINT64 - slack) + slack) & ~slack;
  return (GbSpan){ address & ~slack, size > 0 ? end : address & ~slack };
}

static guint32
name_flags (GbWriter *writer, guint64 flags)
{
  char text[64];

  g_snprintf (text, sizeof text, "%s%s%s%s%s %s%s", flags & GB_MAP_READ ? "READ " : "",
              flags & GB_MAP_WRITE ? "WRITE " : "", flags & GB_MAP_EXECUTE ? "EXEC " : "",
              flags & PROTECTION ? "" : "NONE ", flags & GB_MAP_SHARED ? "SHARED" : "PRIVATE",
              flags & GB_MAP_FILE ? "FILE" : "ANONYMOUS", flags & GB_MAP_STACK ? " STACK" : "");
  return gb_writer_string (writer, text);
}

static guint32
make_key (const Call *call, GbTraits *traits)
{
  GbWriter *writer = call->maps->writer;

  traits->event = call->maps->timeline->paused ? 0 : gb_writer_string (writer, call->event);
  return gb_writer_key (writer, call->maps->process, call->thread, call->stack,
                        gb_writer_traits (writer, traits));
}

static guint32
make_mapping_key (const Call *call, const GbSpan *span)
{
  GbTraits traits = { .flags = is_committed (span->value[FLAGS]) ? GB_MEM_COMMIT : GB_MEM_RESERVE,
                      .flag_names = name_flags (call->maps->writer, span->value[FLAGS]),
                      .path = span->value[PATH] };

  return make_key (call, &traits);
}

static void
release (const Call *call, GbLayer layer, const GbSpan *span)
{
  gb_writer_release (call->maps->writer, layer, make_key (call, &(GbTraits){ 0 }), span->begin,
                     span->end - span->begin);
}

static void
log_event (const Call *call, guint32 key, const GbSpan *span)
{
  if (records_commit (call))
    gb_writer_event (call->maps->writer, key, span->begin, span->end - span->begin, 0);
}

static void
claim (const Call *call, const GbSpan *span, gboolean is_new)
{
  GbWriter *writer = call->maps->writer;
  guint64 flags = span->value[FLAGS], size = span->end - span->begin;
  guint32 key;

  if (call->maps->timeline->paused || !records_commit (call))
    return;
  key = make_mapping_key (call, span);
  if (is_committed (flags))
    gb_writer_claim (writer, GB_LAYER_COMMIT, key, span->begin, size);
  if (is_new && (flags & GB_MAP_STACK))
    gb_writer_claim (writer, GB_LAYER_THREAD_STACKS, key, span->begin, size);
  else if (is_new && (flags & (GB_MAP_FILE | GB_MAP_SHARED))
           && gb_range_map_find (call->maps->images, span->begin) == NULL)
    gb_writer_claim (writer, GB_LAYER_MAPPINGS, key, span->begin, size);
}

static void
remove_images (const Call *call, const GbSpan *span)
{
  const GbSpan *image = gb_range_map_next (call->maps->images, span->begin);

  if (image == NULL || image->begin >= span->end)
    return;
  gb_range_map_remove (call->maps->images, span->begin, span->end, NULL, NULL);
  renew_epoch (call->maps);
  release (call, GB_LAYER_IMAGES, span);
}

static void
claim_image (const Call *call, const GbSpan *image)
{
  const GbModule *module =
      gb_catalog_module (gb_writer_get_catalog (call->maps->writer), image->value[GB_IMAGE_MODULE]);

  gb_writer_claim (call->maps->writer, GB_LAYER_IMAGES,
                   make_key (call, &(GbTraits){ .path = module->path }), image->begin,
                   image->end - image->begin);
}

static void
add_image (const Call *call, GbSpan image, const GbModule *module, guint64 bias)
{
  remove_images (call, &image);
  image.value[GB_IMAGE_MODULE] = gb_writer_module (call->maps->writer, module);
  image.value[GB_IMAGE_BIAS] = bias;
  image.value[GB_IMAGE_WAITING] = call->maps->timeline->paused ? (guint64) call->stack << 1 | 1 : 0;
  gb_range_map_insert (call->maps->images, &image);
  renew_epoch (call->maps);
  if (!call->maps->timeline->paused)
    claim_image (call, &image);
}

static void
unmap (const Call *call, const GbSpan *span, gboolean keep_commit)
{
  const GbSpan *old = gb_range_map_next (call->maps->mappings, span->begin);

  if (old == NULL || old->begin >= span->end)
    return;
  gb_range_map_remove (call->maps->mappings, span->begin, span->end, NULL, NULL);
  if (!keep_commit)
    release (call, GB_LAYER_COMMIT, span);
  release (call, GB_LAYER_MAPPINGS, span);
  release (call, GB_LAYER_THREAD_STACKS, span);
}

static void
map (const Call *call, GbSpan span)
{
  if (span.begin >= span.end)
    return;
  gb_range_map_remove (call->maps->own, span.begin, span.end, NULL, NULL);
  unmap (call, &span, is_committed (span.value[FLAGS]));
  span.value[FLAGS] = (span.value[FLAGS] & ~WAITING) | (call->maps->timeline->paused ? WAITING : 0);
  span.value[STACK] = call->stack;
  gb_range_map_insert (call->maps->mappings, &span);
  claim (call, &span, TRUE);
}

/* The kernel lists neighbours of one kind together, so ours may be part of a line. */
static void
map_listed (const Call *call, GbSpan span)
{
  for (guint64 end = span.end; span.begin < end;)
    {
      const GbSpan *own = gb_range_map_next (call->maps->own, span.begin);

      span.end = own != NULL ? MIN (own->begin, end) : end;
      map (call, span);
      span.begin = own != NULL ? own->end : end;
    }
}

/* Joins the neighbours that become alike, so that many small changes leave few spans. */
static void
collect_piece (const GbSpan *span, gpointer data)
{
  GArray *pieces = data;
  GbSpan *last = pieces->len > 0 ? &g_array_index (pieces, GbSpan, pieces->len - 1) : NULL;

  if (last != NULL && last->end == span->begin && last->value[PATH] == span->value[PATH]
      && ((last->value[FLAGS] ^ span->value[FLAGS]) & ~PROTECTION) == 0)
    last->end = span->end;
  else
    g_array_append_vals (pieces, span, 1);
}

static void
protect (const Call *call, GbSpan *range, guint32 protection)
{
  g_autoptr (GArray) pieces = g_array_new (FALSE, FALSE, sizeof (GbSpan));

  gb_range_map_remove (call->maps->mappings, range->begin, range->end, collect_piece, pieces);
  if (!(protection & GB_MAP_WRITE))
    release (call, GB_LAYER_COMMIT, range);
  for (guint i = 0; i < pieces->len; i++)
    {
      GbSpan *piece = &g_array_index (pieces, GbSpan, i);

      piece->value[FLAGS] = (piece->value[FLAGS] & ~PROTECTION) | protection;
      piece->value[STACK] = call->stack;
      gb_range_map_insert (call->maps->mappings, piece);
      claim (call, piece, FALSE);
      if (i == 0)
        memcpy (range->value, piece->value, sizeof range->value);
    }
}

static void
apply (const Call *call, GbCaptureRemap *remap, const GbMapRecord *record, GbSpan *span)
{
  const GbSpan *source;

  switch (record->call)
    {
    case GB_MAP_LISTED:
      map_listed (call, *span);
      break;
    case GB_MAP_MPROTECT:
      protect (call, span, record->flags & PROTECTION);
      break;
    case GB_MAP_MREMAP_TO:
      memcpy (span->value, remap->value, sizeof span->value);
      map (call, *span);
      break;
    case GB_MAP_MREMAP_FROM:
      source = gb_range_map_find (call->maps->mappings, record->source);
      memcpy (remap->value, source != NULL ? source->value : span->value, sizeof span->value);
      G_GNUC_FALLTHROUGH;
    case GB_MAP_MUNMAP:
    case GB_MAP_BRK_SHRINK:
      if (span->begin < span->end)
        {
          unmap (call, span, FALSE);
          remove_images (call, span);
        }
      break;
    default:
      /* The loader's first mapping of a library covers all of it. */
      if ((record->flags & GB_MAP_IMAGE) && span->begin < span->end
          && gb_range_map_find (call->maps->images, span->begin) == NULL)
        add_image (call, *span, &(GbModule){ GB_MODULE_ELF, span->value[PATH] }, span->begin);
      map (call, *span);
    }
}

gboolean
gb_capture_maps_read_map (GbCaptureMaps *self, const GbCaptureCall *record, GbCaptureRemap *remap,
                          GbCursor *payload)
{
  static const char *const names[GB_N_MAP_CALLS] = { NULL,     "mmap",   "munmap", "mprotect",
                                                     "mremap", "mremap", "brk",    "brk" };
  const guint8 *fixed = gb_cursor_take (payload, sizeof (GbMapRecord));
  Call call = { self, record->thread, record->stack };
  GbSpan span = make_span (self, record->address, record->size);
  GbMapRecord what;

  if (fixed == NULL)
    return FALSE;
  memcpy (&what, fixed, sizeof what);
  if (what.call >= GB_N_MAP_CALLS)
    return FALSE;
  call.event = names[what.call];
  span.value[FLAGS] = what.flags & ~(WAITING | GB_MAP_ALLOCATOR);
  span.value[PATH] =
      gb_capture_intern_text (self->writer, fixed + sizeof what, gb_cursor_left (payload));
  if (self->timeline->index->header.flags & GB_CAPTURE_SCAN)
    gb_capture_areas_apply (self->areas, &what, &span);
  apply (&call, remap, &what, &span);

  if (what.call == GB_MAP_MUNMAP || what.call == GB_MAP_BRK_SHRINK)
    log_event (&call, make_key (&call, &(GbTraits){ .flags = GB_MEM_RELEASE }), &span);
  else if (what.call != GB_MAP_MREMAP_FROM)
    log_event (&call, make_mapping_key (&call, &span), &span);
  return TRUE;
}

void
gb_capture_maps_add_own (GbCaptureMaps *self, guint64 address, guint64 size)
{
  GbSpan span = make_span (self, address, size);

  if (span.begin >= span.end)
    return;
  gb_range_map_remove (self->own, span.begin, span.end, NULL, NULL);
  gb_range_map_insert (self->own, &span);
}

gboolean
gb_capture_maps_read_module (GbCaptureMaps *self, const GbCaptureCall *record, guint32 executable,
                             GbCursor *payload)
{
  Call call = { self };
  GbSpan span = make_span (self, record->address, record->size);
  guint64 bias = gb_cursor_u64 (payload);
  gboolean own = gb_cursor_u32 (payload) != 0;
  guint32 id_length = gb_cursor_u32 (payload);
  const guint8 *id = gb_cursor_take (payload, id_length);
  g_autoptr (GString) hex = g_string_new (NULL);
  GbModule module = { GB_MODULE_ELF };
  GbSpan *known;

  if (payload->failed || span.begin >= span.end)
    return FALSE;
  if (own)
    {
      gb_capture_maps_add_own (self, record->address, record->size);
      return TRUE;
    }
  for (guint i = 0; i < id_length; i++)
    g_string_append_printf (hex, "%02x", id[i]);
  module.debug_id = gb_capture_intern_text (self->writer, hex->str, hex->len);
  module.path = gb_capture_intern_text (self->writer, id + id_length, gb_cursor_left (payload));
  module.path = module.path != 0 ? module.path : executable;

  known = (GbSpan *) gb_range_map_find (self->images, span.begin);
  if (known == NULL || known->begin != span.begin)
    {
      add_image (&call, span, &module, bias);
      return TRUE;
    }
  /* The file that was mapped is surer than a name that may be relative to an earlier folder, or
   * that is a descriptor's. */
  if ((memmem (id + id_length, gb_cursor_left (payload), "./", 2) != NULL
       || memmem (id + id_length, gb_cursor_left (payload), "/fd/", 4) != NULL)
      && gb_catalog_module (gb_writer_get_catalog (self->writer), known->value[GB_IMAGE_MODULE])
                 ->path
             != 0)
    module.path =
        gb_catalog_module (gb_writer_get_catalog (self->writer), known->value[GB_IMAGE_MODULE])
            ->path;
  known->value[GB_IMAGE_MODULE] = gb_writer_module (self->writer, &module);
  known->value[GB_IMAGE_BIAS] = bias;
  renew_epoch (self);
  return TRUE;
}

void
gb_capture_maps_claim_waiting (GbCaptureMaps *self)
{
  Call call = { self };
  GbSpan *span;

  for (guint64 at = 0; (span = (GbSpan *) gb_range_map_next (self->images, at)); at = span->end)
    if (span->value[GB_IMAGE_WAITING] != 0)
      {
        call.stack = span->value[GB_IMAGE_WAITING] >> 1;
        span->value[GB_IMAGE_WAITING] = 0;
        claim_image (&call, span);
      }
  for (guint64 at = 0; (span = (GbSpan *) gb_range_map_next (self->mappings, at)); at = span->end)
    {
      call.stack = span->value[STACK];
      claim (&call, span, span->value[FLAGS] & WAITING);
      span->value[FLAGS] &= ~WAITING;
    }
}

void
gb_capture_maps_check_commit (GbCaptureMaps *self, guint64 kernel_size)
{
  guint64 total = 0, allowed = MAX (kernel_size / 50, 1 << 20);
  GbCatalog *catalog = gb_writer_get_catalog (self->writer);
  const char *name = gb_catalog_string (catalog, gb_catalog_process (catalog, self->process)->name);
  const GbSpan *span;

  if (kernel_size == 0)
    return;
  for (guint64 at = 0; (span = gb_range_map_next (self->mappings, at)); at = span->end)
    total += is_committed (span->value[FLAGS]) ? span->end - span->begin : 0;
  if (total > kernel_size + allowed || kernel_size > total + allowed + OWN_COMMIT)
    {
      g_autofree char *ours = gb_format_size ((gint64) total, NULL);
      g_autofree char *theirs = gb_format_size ((gint64) MIN (kernel_size, G_MAXINT64), NULL);

      gb_writer_note_gap (
          self->writer, &(GbGap){ GB_LAYER_BIT (GB_LAYER_COMMIT), self->process },
          _ ("As %s ended, its commit was %s but the kernel counted %s. It may make "
             "system calls of its own, which the recorder does not see"),
          name != NULL ? name : "?", ours, theirs);
    }
}

void
gb_capture_maps_pass_state (GbCaptureMaps *self, GbState *state)
{
  guint64 n_stacks = GB_CAPTURE_COUNT (self->timeline, stacks);

  gb_state_pass_spans (
      state, self->mappings,
      (guint64[3]){ [PATH] = GB_CAPTURE_N_STRINGS (self->timeline), [STACK] = n_stacks });
  gb_state_pass_spans (state, self->images,
                       (guint64[3]){ [GB_IMAGE_MODULE] = GB_CAPTURE_COUNT (self->timeline, modules),
                                     [GB_IMAGE_WAITING] = 2 * n_stacks });
  gb_state_pass_spans (state, self->own, (guint64[3]){ 0 });
}

void
gb_capture_remap_pass_state (GbCaptureRemap *self, const GbCaptureTimeline *timeline,
                             GbState *state)
{
  GB_STATE_NUMBER (state, self->value[FLAGS]);
  GB_STATE_INDEX (state, self->value[PATH], GB_CAPTURE_N_STRINGS (timeline));
  GB_STATE_INDEX (state, self->value[STACK], GB_CAPTURE_COUNT (timeline, stacks));
}

void
gb_capture_maps_note_new_code (GbCaptureMaps *self)
{
  renew_epoch (self);
  self->code_epoch = self->epoch;
}
