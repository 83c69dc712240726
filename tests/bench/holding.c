/* holding.c: keeps a hash table of as many blocks as it is told, and loses one in a thousand. */
#include <stdint.h>
#include <stdlib.h>

typedef struct Entry
{
  struct Entry *next;
  struct Entry *other;
  char *value;
} Entry;

Entry **table;

int
main (int argc, char **argv)
{
  size_t n_entries = argc > 1 ? strtoul (argv[1], NULL, 10) / 2 : 0, n_buckets = n_entries / 2 + 1;
  uint64_t state = 1;

  table = calloc (n_buckets, sizeof (Entry *));
  for (size_t i = 0; i < n_entries; i++)
    {
      Entry *volatile entry = malloc (sizeof (Entry));
      Entry **bucket;

      state = state * 6364136223846793005u + 1442695040888963407u;
      bucket = &table[(state >> 33) % n_buckets];
      *entry = (Entry){ *bucket, table[(state >> 13) % n_buckets], calloc (1, 16 + i % 64) };
      if (i % 1000 != 0)
        *bucket = entry;
    }
  return 0;
}
