/* gb-perf-stack.c: names perf's frames as a recording of Goldbar's own would. */
#include "import/perf/gb-perf-stack.h"

#include "base/containers/gb-containers.h"
#include "base/containers/gb-intern.h"
#include "base/gb-path.h"
#include "import/kernel/gb-kernel-pairing.h"

#define MODULE_OF_CALLER G_MAXUINT32

typedef struct
{
  guint64 address;
  guint32 module; /* its path, as a string */
  guint32 function;
  guint32 location; /* not part of the key */
  guint32 padding;
} Frame;

struct GbPerfStack
{
  GbWriter *writer;
  GArray *pending; /* Frames */
  GArray *known;   /* Frames */
  GbIntern *index;
};

GbPerfStack *
gb_perf_stack_new (GbWriter *writer)
{
  GbPerfStack *self = g_new0 (GbPerfStack, 1);

  self->writer = writer;
  self->pending = g_array_new (FALSE, FALSE, sizeof (Frame));
  self->known = gb_array_new_numbered (sizeof (Frame));
  self->index = gb_intern_new (self->known, G_STRUCT_OFFSET (Frame, location));
  return self;
}

void
gb_perf_stack_free (GbPerfStack *self)
{
  gb_intern_free (self->index);
  g_array_unref (self->known);
  g_array_unref (self->pending);
  g_free (self);
}

/* perf calls a driver "[name]", or gives the path of its file, which may be compressed. */
static guint32
name_module (GbWriter *writer, const char *object, guint64 address)
{
  const char *base = gb_base_name (object);
  const char *suffix = g_strrstr (base, ".ko");
  gboolean is_kernel_address = address >> 63 != 0 || address >> 31 == 1;
  g_autofree char *name = NULL;

  if (g_str_equal (object, "inlined"))
    return MODULE_OF_CALLER;
  if (g_str_has_prefix (base, "[kernel.") || g_str_has_prefix (base, "vmlinux"))
    name = g_strdup (GB_KERNEL_MODULE);
  else if (suffix != NULL && (suffix[3] == '\0' || (suffix[3] == '.' && strlen (suffix) <= 7)))
    name = g_strndup (base, suffix + 3 - base);
  else if (is_kernel_address && object[0] == '[' && g_str_has_suffix (object, "]")
           && !g_str_equal (object, "[vdso]") && !g_str_equal (object, "[vsyscall]"))
    name = g_strdup_printf ("%.*s.ko", (int) strlen (object) - 2, object + 1);
  else if (g_str_has_suffix (object, " (deleted)"))
    name = g_strndup (object, strlen (object) - strlen (" (deleted)"));
  return gb_writer_string (writer, name != NULL ? name : object);
}

gboolean
gb_perf_stack_add (GbPerfStack *self, const GbPerfFrame *frame)
{
  Frame added = { .address = frame->address };

  if (frame->object != NULL)
    added.module = name_module (self->writer, frame->object, frame->address);
  added.function = gb_writer_string (self->writer, frame->symbol);
  return g_array_append_val (self->pending, added)->len <= GB_STACK_DEPTH_LIMIT;
}

static guint32
locate (GbPerfStack *self, const Frame *frame)
{
  guint32 at = gb_intern_add (self->index, frame);
  Frame *known = &g_array_index (self->known, Frame, at);

  if (known->location == 0)
    {
      GbModule module = { .kind = GB_MODULE_NAMED, .path = frame->module };

      known->location = gb_writer_add_location (
          self->writer, frame->module != 0 ? gb_writer_module (self->writer, &module) : 0,
          frame->address, &(GbSymbol){ frame->function }, frame->function != 0);
    }
  return known->location;
}

guint32
gb_perf_stack_take (GbPerfStack *self)
{
  guint32 stack = 0, module = 0;

  for (guint i = self->pending->len; i-- > 0;)
    {
      Frame *frame = &g_array_index (self->pending, Frame, i);

      if (frame->module == MODULE_OF_CALLER)
        frame->module = module;
      module = frame->module;
      stack = gb_writer_stack (self->writer, stack, locate (self, frame));
    }
  g_array_set_size (self->pending, 0);
  return stack;
}

/* Kernels have printed "symbol+0x1f [module]", "(symbol+0x1f) call_site=HEX" and bare hex. */
guint32
gb_perf_stack_from_call_site (GbPerfStack *self, const char *fields)
{
  const char *site = fields[0] == '(' ? fields + 1 : gb_perf_find_field (fields, "call_site");
  g_autofree char *symbol = NULL, *driver = NULL;
  Frame frame = { 0 };
  const char *rest;

  if (site == NULL)
    return 0;
  if (!gb_perf_read_field (fields, "call_site", 16, &frame.address) || fields[0] == '(')
    {
      symbol = g_strndup (site, strcspn (site, "+) \t"));
      rest = site + strcspn (site, " \t");
      if (g_str_has_prefix (rest, " ["))
        driver = g_strdup_printf ("%.*s.ko", (int) strcspn (rest + 2, "]"), rest + 2);
      frame.address = 0;
      frame.function = gb_writer_string (self->writer, symbol);
      frame.module = gb_writer_string (self->writer, driver != NULL ? driver : GB_KERNEL_MODULE);
    }
  if (frame.function == 0 && frame.address == 0)
    return 0;
  return gb_writer_stack (self->writer, 0, locate (self, &frame));
}
