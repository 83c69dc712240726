/* gb-layer.c: what each layer is like. */
#include "store/gb-layer.h"

#define FROM(layer) GB_LAYER_BIT (GB_LAYER_##layer)

const GbLayerInfo gb_layers[GB_N_LAYERS] = {
  [GB_LAYER_HEAP] = { 1, GB_PAIRING_ADDRESS },
  [GB_LAYER_POOL] = { 1, GB_PAIRING_ADDRESS, .is_system_wide = TRUE },
  [GB_LAYER_CONTIGUOUS] = { 1, GB_PAIRING_ADDRESS, .is_system_wide = TRUE },
  [GB_LAYER_COMMIT] = { 1, GB_PAIRING_RANGE },
  [GB_LAYER_CUSTOM] = { 1, GB_PAIRING_RANGE },
  [GB_LAYER_IMAGES] = { 1, GB_PAIRING_RANGE },
  [GB_LAYER_MAPPINGS] = { 1, GB_PAIRING_RANGE },
  [GB_LAYER_THREAD_STACKS] = { 1, GB_PAIRING_RANGE },
  [GB_LAYER_BUDGET] = { 1, GB_PAIRING_RANGE,
                        .sources = FROM (COMMIT) | FROM (IMAGES) | FROM (THREAD_STACKS) },
  [GB_LAYER_EVENTS] = { 1, GB_PAIRING_NONE },
  [GB_LAYER_PROBLEMS] = { 1, GB_PAIRING_NONE, .is_weighted = TRUE, .sources = FROM (CUSTOM) },
  [GB_LAYER_RESIDENT] = { 1, GB_PAIRING_NONE, .is_weighted = TRUE },
  [GB_LAYER_SNAPSHOTS] = { 1, GB_PAIRING_NONE, .is_weighted = TRUE },
  [GB_LAYER_COUNTERS] = { 1, GB_PAIRING_NONE },
  [GB_LAYER_HOLDERS] = { 2, GB_PAIRING_NONE, .sources = FROM (HEAP) },
  [GB_LAYER_COPIES] = { 2, GB_PAIRING_NONE, .sources = FROM (HEAP) },
  [GB_LAYER_PROFILE] = { 2, GB_PAIRING_NONE },
};
