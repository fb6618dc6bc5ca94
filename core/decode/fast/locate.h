/* The fast path of decode/locate.h. */
#ifndef EXD_DECODE_FAST_LOCATE_H
#define EXD_DECODE_FAST_LOCATE_H

#include "decode/fast/key_order.h"

typedef struct exd_key_orders {
    exd_key_order features, lists;
} exd_key_orders;

/* Adds the cells of all the chunk's records to it. Declines if a record is damaged. */
bool exd_locate_chunk(const exd_plan *plan, exd_key_orders *orders, const exd_chunk *chunk);

#endif
