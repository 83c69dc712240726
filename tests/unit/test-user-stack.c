/* test-user-stack.c: unwinding this very program from a copy of its stack, against backtrace(). */
#include "lib/gb-test.h"
#include "record/kernel/gb-task-table.h"

#include <execinfo.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __x86_64__

#define DEPTH 12
#define FRAME_SIZE 500

static guint n_checked;

/* The kernel's chain for the frames of descend(), which all keep a frame pointer. */
static guint
follow_frame_pointers (guint64 *chain, guint64 ip, const guint64 *fp)
{
  guint n = 0;

  chain[n++] = ip;
  for (; n <= DEPTH + 1; fp = (const guint64 *) fp[0])
    chain[n++] = fp[1];
  return n;
}

__attribute__ ((noinline, no_sanitize ("address"))) static void
compare (const GbRangeMap *code, gsize copy_size)
{
  guint64 chain[DEPTH + 2], found[GB_USER_STACK_LIMIT];
  void *traced[DEPTH + 4], **expected = traced;
  static ucontext_t context;
  GbUserState state = { .chain = chain, .copy_size = copy_size };
  g_autofree guint8 *copy = g_malloc (copy_size + 1);
  guint n;

  /* A sanitizer wraps backtrace(), which adds a frame. */
  g_assert_cmpint (backtrace (traced, DEPTH + 4), ==, DEPTH + 4);
  expected += traced[1] != __builtin_return_address (0);
  getcontext (&context);
  state.sp = context.uc_mcontext.gregs[REG_RSP];
  state.fp = (guintptr) __builtin_frame_address (0);
  state.n_chain =
      follow_frame_pointers (chain, context.uc_mcontext.gregs[REG_RIP], (guint64 *) state.fp);
  for (gsize i = 0; i < copy_size; i++)
    copy[i] = ((const volatile guint8 *) state.sp)[i];
  state.copy = copy;

  /* A copy that holds every frame must do without the chain. */
  if (copy_size > DEPTH * FRAME_SIZE)
    state.n_chain = 1;
  n = gb_user_stack_unwind (&state, code, found);
  g_assert_cmpuint (n, >=, DEPTH + 1);
  for (guint i = 1; i < DEPTH; i++)
    g_assert_cmphex (found[i], ==, (guintptr) expected[i]);
  n_checked++;
}

__attribute__ ((noinline, no_sanitize ("address"))) static void
descend (const GbRangeMap *code, gsize copy_size, guint depth)
{
  void *volatile room[FRAME_SIZE / sizeof (void *)] = { __builtin_frame_address (0) };

  /* Two call sites, so that a frame that is skipped or repeated shows. */
  if (depth == 0)
    compare (code, copy_size);
  else if (depth % 3 == 0)
    descend (code, copy_size, depth - 1), room[1] = room[0];
  else
    descend (code, copy_size, depth - 1), room[2] = room[3];
  room[4] = NULL;
}

static void
test_any_copy_size (void)
{
  GbTaskTable *tasks = gb_task_table_new ("/proc", NULL);
  const GbRangeMap *code = gb_task_table_find (tasks, getpid ())->code;

  for (gsize size = 0; size < DEPTH * FRAME_SIZE; size += 40)
    descend (code, size, 4 * DEPTH);
  descend (code, 3 * DEPTH * FRAME_SIZE, 4 * DEPTH);
  g_assert_cmpuint (n_checked, >, 100);
  gb_task_table_free (tasks);
}

#else

static void
test_any_copy_size (void)
{
  g_test_skip ("stacks are unwound from a copy on x86-64 only");
}

#endif

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/user-stack/any-copy-size", test_any_copy_size);
  return g_test_run ();
}
