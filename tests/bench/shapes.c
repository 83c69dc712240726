/* shapes.c: programs to record whose traces have the shapes that are hard to analyze.
 *
 *   shapes live N       N allocations; each replaces one of N / 50 live blocks at random
 *   shapes steady N     N allocations, 100,000 a second, among 100,000 live blocks
 *   shapes leaky N      N allocations, of which half are never freed
 *   shapes stacks N     N allocations through N / 10 distinct stacks
 *   shapes processes N  N allocations shared among 500 short processes
 *   shapes fragments N  one commit cut into N fragments, 20,000 at a time
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OPAQUE __attribute__ ((noinline))

static void *volatile sink;

static uint64_t
next_random (void)
{
  static uint64_t state = 0x9e3779b97f4a7c15u;

  state ^= state << 13;
  state ^= state >> 7;
  return state ^= state << 17;
}

static void *descend (uint64_t path, size_t size);

/* Storing a different value in each keeps the compiler from merging them or jumping out of them. */
#define BRANCH(n)                                                                                  \
  OPAQUE static void *branch_##n (uint64_t path, size_t size)                                      \
  {                                                                                                \
    char *block = descend (path, size);                                                            \
    *(volatile char *) block = (n);                                                                \
    return block;                                                                                  \
  }

/* clang-format off */
BRANCH (0) BRANCH (1) BRANCH (2) BRANCH (3)

/* Each path leads to malloc through a stack of its own. */
static void *
descend (uint64_t path, size_t size)
{
  static void *(*const branches[]) (uint64_t, size_t) = { branch_0, branch_1, branch_2, branch_3 };

  return path == 0 ? malloc (size) : branches[path % 4] (path / 4, size);
}
/* clang-format on */

static void
churn (long n, long n_live, long n_stacks, int leak_half)
{
  void **live = calloc (n_live, sizeof *live);

  for (long i = 0; i < n; i++)
    {
      uint64_t roll = next_random ();
      void **slot = &live[(roll >> 32) % n_live];
      void *block = descend (1 + (roll & 0xffffff) % n_stacks, 8 + 8 * (roll >> 24 & 7));

      if (leak_half && i % 2 == 0)
        continue;
      free (*slot);
      *slot = block;
    }
  sink = live;
}

static void
serve (long n)
{
  const long n_live = 100000, batch = 1000, nanoseconds = 10000000;
  void **live = calloc (n_live, sizeof *live);
  struct timespec due;

  clock_gettime (CLOCK_MONOTONIC, &due);
  for (long i = 0; i < n; i++)
    {
      uint64_t roll = next_random ();
      void **slot = &live[(roll >> 32) % n_live];

      if (i % batch == 0)
        {
          due.tv_sec += (due.tv_nsec + nanoseconds) / 1000000000;
          due.tv_nsec = (due.tv_nsec + nanoseconds) % 1000000000;
          clock_nanosleep (CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
        }
      free (*slot);
      *slot = descend (1 + (roll & 0xffffff) % 1000, 8 + 8 * (roll >> 24 & 7));
    }
  sink = live;
}

/* The kernel allows about 65,000 mappings at once. */
static int
fragment (long n)
{
  const long batch = 20000;
  size_t page = sysconf (_SC_PAGESIZE);

  for (long done = 0; done < n; done += batch)
    {
      char *area = mmap (NULL, 2 * batch * page, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

      if (area == MAP_FAILED)
        return 1;
      /* Holes that are filled again merge in the kernel, but stay blocks of their own. */
      for (long i = 0; i < batch; i += 2)
        if (mprotect (area + 2 * i * page, page, PROT_NONE) != 0
            || mprotect (area + 2 * i * page, page, PROT_READ | PROT_WRITE) != 0)
          return 1;
    }
  return 0;
}

int
main (int argc, char **argv)
{
  long n = argc == 3 ? strtol (argv[2], NULL, 10) : 0;

  if (n < 1000)
    return 2;
  if (strcmp (argv[1], "live") == 0)
    churn (n, n / 50, 1000, 0);
  else if (strcmp (argv[1], "steady") == 0)
    serve (n);
  else if (strcmp (argv[1], "leaky") == 0)
    churn (n, 4096, 1000, 1);
  else if (strcmp (argv[1], "stacks") == 0)
    churn (n, 4096, n / 10, 0);
  else if (strcmp (argv[1], "fragments") == 0)
    return fragment (n);
  else if (strcmp (argv[1], "processes") != 0)
    return 2;
  else
    for (int i = 0; i < 500; i++)
      if (fork () == 0)
        {
          churn (n / 500, 256, 1000, 0);
          break;
        }
      else
        wait (NULL);
  return 0;
}
