/* gb-writer-samples.c: heap blocks that each stand for many. */
#include "store/gb-sample.h"
#include "store/writer/gb-writer-private.h"

#include <xxhash.h>

static void
allocate (GbWriter *self, guint64 interval, const GbHeapCall *call)
{
  GbTraits traits = *gb_writer_get_traits (self, call->key);
  guint64 moment[] = { self->ledger.bytes, (guint64) call->time };
  guint8 mark;
  guint64 size =
      gb_sample_encode (interval, call->size, XXH3_64bits (moment, sizeof moment), &mark);

  traits.sample = mark;
  gb_writer_alloc (self, GB_LAYER_HEAP, gb_writer_vary_key (self, call->key, &traits),
                   call->address, size);
}

static void
release (GbWriter *self, const GbHeapCall *call)
{
  guint32 key = gb_writer_is_live (self, call->key, call->address)
                    ? call->key
                    : gb_writer_vary_key (self, call->key, &(GbTraits){ 0 });

  gb_writer_get_space (self, GB_LAYER_HEAP, call->process, 0)->newest =
      call->size != 0 ? call->address : 0;
  gb_writer_free_block (self, GB_LAYER_HEAP, key, call->address);
}

void
gb_writer_sampled_calls (GbWriter *self, guint64 interval, const GbHeapCall *calls, guint n)
{
  for (const GbHeapCall *call = calls; call < calls + n; call++)
    {
      gb_writer_move_time (self, call->time);
      if (call->is_free)
        release (self, call);
      else
        allocate (self, interval, call);
    }
}
