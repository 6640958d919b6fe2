#include "stream/packing.h"

uint8_t *snap_pack_context(uint8_t *at, const snap_event *event, snap_event *previous) {
    snap_event before = *previous;
    *previous = *event;
    previous->address = before.address;
    previous->size = before.size;
    previous->stack = before.stack;
    previous->time = before.time;
    *at = TAG_CONTEXT;
    at = pack_four(at + 1, event->flags, event->stream, event->extras, event->device_free);
    return pack_four(at, event->name, event->trailing, event->pool, event->block_size);
}

const uint8_t *snap_unpack_context(const uint8_t *at, const snap_dictionary *dictionary, snap_event *event) {
    at++;
    snap_four first = unpack_four(&at), second = unpack_four(&at);
    if (first.c > dictionary->extras.items.count ||
        SNAP_MAX(SNAP_MAX(second.a, second.b), second.c) > dictionary->strings.items.count)
        return NULL;
    event->flags = (uint8_t)first.a;
    event->stream = first.b;
    event->extras = (snap_id)first.c;
    event->device_free = first.d;
    event->name = (snap_id)second.a;
    event->trailing = (snap_id)second.b;
    event->pool = (snap_id)second.c;
    event->block_size = second.d;
    return at;
}

snap_packer *snap_packer_new(snap_error *error) {
    // Not calloc: most of the buffer is never touched.
    snap_packer *packer = malloc(sizeof *packer);
    if (!packer) {
        (void)snap_no_memory(error);
        return NULL;
    }
    packer->previous = (snap_event){0};
    packer->chunk = (snap_chunk){0};
    return packer;
}

bool snap_store_chunk(snap_device *device, snap_chunk chunk, const void *bytes, snap_error *error) {
    chunk.offset = device->spool.size;
    return snap_spool_append(&device->spool, bytes, chunk.size, error) &&
           snap_push(&device->chunks, chunk, error);
}
