/* replay.c: writes the store that recording "shapes live N" would, without running the program.
 *
 * Usage: replay N STORE.  The program waits for memory at each of its calls, so that a billion take
 * a quarter of an hour.  This hands the same calls, with the same sizes and stacks, to the writer.
 * Only their addresses and times are invented.
 */
#include "analysis/trace/gb-blame.h"
#include "store/gb-writer.h"

#include <stdlib.h>

#define N_STACKS 1000
#define AT_ONCE 256
#define CALL_TIME 150 /* nanoseconds */
#define FIRST_ADDRESS 0x555500000000

static GbWriter *writer;
static guint32 process, thread;

static guint64
next_random (void)
{
  static guint64 state = 0x9e3779b97f4a7c15u;

  state ^= state << 13;
  state ^= state >> 7;
  return state ^= state << 17;
}

static guint32
call (guint32 stack, const char *function, guint line)
{
  guint32 module = gb_writer_module (
      writer, &(GbModule){ GB_MODULE_NAMED, gb_writer_string (writer, "shapes") });
  guint32 location = gb_writer_location (writer, module, line, TRUE);
  GbSymbol symbol = { gb_writer_string (writer, function), gb_writer_string (writer, "shapes.c"),
                      line };

  if (gb_catalog_location (gb_writer_get_catalog (writer), location)->n_symbols == 0)
    gb_catalog_name_location (gb_writer_get_catalog (writer), location, &symbol, 1);
  return gb_writer_stack (writer, stack, location);
}

static guint32
make_key (guint32 stack, const char *event)
{
  GbTraits traits = { .event = gb_writer_string (writer, event) };

  return gb_writer_key (writer, process, thread, stack, gb_writer_traits (writer, &traits));
}

static guint32
descend (guint32 stack, guint path)
{
  static const char *const branches[] = { "branch_0", "branch_1", "branch_2", "branch_3" };

  for (; path != 0; path /= 4)
    stack = call (stack, branches[path % 4], 5 + path % 4);
  return make_key (call (stack, "descend", 4), "malloc");
}

/* As in glibc, a size's next block is the one that was freed last. */
static void
churn (guint64 n, guint64 n_live, const guint32 *keys, guint32 free_key)
{
  g_autofree guint32 *live = g_new0 (guint32, n_live); /* a place times 8, plus its size's number */
  g_autofree guint32 *spare = g_new (guint32, 8 * (n_live + 1));
  guint32 n_spare[8] = { 0 }, end = 1;
  gint64 time = 0;

  for (guint64 done = 0; done < n; done += AT_ONCE)
    {
      guint length = MIN (AT_ONCE, n - done), n_calls = 0;
      GbHeapCall calls[2 * AT_ONCE];
      guint64 rolls[AT_ONCE];

      for (guint i = 0; i < length; i++)
        __builtin_prefetch (&live[(guint32) ((rolls[i] = next_random ()) >> 32) % n_live]);
      for (guint i = 0; i < length; i++)
        {
          guint32 *slot = &live[(guint32) (rolls[i] >> 32) % n_live], old = *slot;
          guint size = rolls[i] >> 24 & 7;

          *slot = n_spare[size] > 0 ? spare[size * (n_live + 1) + --n_spare[size]]
                                    : 8 * (end += 2 + size / 2) + size;
          calls[n_calls++] =
              (GbHeapCall){ (time += CALL_TIME) / 1000 * 1000, FIRST_ADDRESS + *slot / 8 * 16ull,
                            8 + 8 * size, keys[(rolls[i] & 0xffffff) % N_STACKS], process };
          if (old == 0)
            continue;
          spare[old % 8 * (n_live + 1) + n_spare[old % 8]++] = old;
          calls[n_calls++] = (GbHeapCall){ (time += CALL_TIME) / 1000 * 1000,
                                           FIRST_ADDRESS + old / 8 * 16ull,
                                           0,
                                           free_key,
                                           process,
                                           TRUE };
        }
      gb_writer_heap_calls (writer, calls, n_calls);
    }
}

int
main (int argc, char **argv)
{
  guint64 n = argc == 3 ? strtoull (argv[1], NULL, 10) : 0;
  guint32 keys[N_STACKS], outer;
  GError *error = NULL;

  if (n < 1000 || n > 4000000000)
    return 2;
  if ((writer = gb_writer_new (argv[2], &error)) == NULL)
    g_error ("%s", error->message);
  process = gb_writer_add_process (writer, 1, "shapes");
  thread = gb_writer_add_thread (writer, process, 1);
  outer = call (0, "main", 1);
  gb_writer_alloc (writer, GB_LAYER_HEAP, make_key (call (outer, "churn", 2), "calloc"),
                   FIRST_ADDRESS - n, n / 50 * sizeof (void *));
  for (guint i = 0; i < N_STACKS; i++)
    keys[i] = descend (call (outer, "churn", 3), 1 + i);
  churn (n, n / 50, keys, make_key (0, "free"));
  gb_writer_exit (writer, gb_writer_key (writer, process, 0, 0, 0));
  gb_writer_set_blamer (writer, &(GbBlamer){ gb_blame_stacks });
  if (!gb_writer_finish (writer, &error))
    g_error ("%s", error->message);
  gb_writer_free (writer);
  return 0;
}
