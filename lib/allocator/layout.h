// A device's address space as the allocator sees it: ranges of memory, each a list of blocks, free ones too.
#ifndef SNAP_ALLOCATOR_LAYOUT_H
#define SNAP_ALLOCATOR_LAYOUT_H

#include <snap/map.h>
#include <snap/record.h>
#include <snap/tree.h>

// Beyond snap_block_state. A fence follows each range: its `address` is the range's end, its `size` the
// range's length.
enum { SNAP_NODE_FENCE = SNAP_BLOCK_STATES, SNAP_NODE_VACANT };

typedef struct snap_node {
    uint64_t address, size;
    uint32_t previous, next; // node 0, which is never free, comes before each range
    uint8_t state;
    // The segment's.
    uint8_t flags;
    snap_id pool;
    uint64_t stream;
    // The owner's to use. A block that is split off inherits `segment`.
    uint64_t request;
    uint32_t slot, tag, segment;
} snap_node;

// A zeroed layout is empty. Nodes are named by their index, and 0 stands for none or for failure.
typedef struct snap_layout {
    SNAP_VECTOR(snap_node) nodes;
    uint32_t vacant;
    snap_map by_address;
    snap_tree fences; // by address
} snap_layout;

// The fence of the first range that ends after `address`.
uint32_t snap_layout_fence_after(const snap_layout *layout, uint64_t address);
bool snap_layout_overlaps(const snap_layout *layout, uint64_t address, uint64_t size);
// The block that holds `address`. Slow unless it starts there, or is near an end of its range.
uint32_t snap_layout_find(const snap_layout *layout, uint64_t address);
// The last block of the range that new pages would extend, and the first of the one that they would reach.
uint32_t snap_layout_joins_before(const snap_layout *layout, const snap_segment *pages);
uint32_t snap_layout_joins_after(const snap_layout *layout, const snap_segment *pages);

// Adds memory that overlaps none, and returns the free block that holds it.
uint32_t snap_layout_add(snap_layout *layout, const snap_segment *segment, snap_error *error);
// Takes away a part of a free block, or all of it.
bool snap_layout_remove(snap_layout *layout, uint32_t node, uint64_t address, uint64_t size,
                        snap_error *error);
// Moves the end of a live block into the free block behind it, which must be larger than `more`.
bool snap_layout_grow(snap_layout *layout, uint32_t node, uint64_t more, snap_error *error);
void snap_layout_free(snap_layout *layout);

// Adds vacant nodes.
bool snap_layout_stock(snap_layout *layout, snap_error *error);

static inline uint32_t snap_layout_new_node(snap_layout *layout, snap_error *error) {
    if (!layout->vacant && !snap_layout_stock(layout, error))
        return 0;
    uint32_t node = layout->vacant;
    layout->vacant = layout->nodes.at[node].next;
    return node;
}

static inline void snap_layout_vacate(snap_layout *layout, uint32_t node) {
    layout->nodes.at[node].state = SNAP_NODE_VACANT;
    layout->nodes.at[node].next = layout->vacant;
    layout->vacant = node;
}

// Cuts a free block after `size` bytes, and returns the rest.
static inline uint32_t snap_layout_split(snap_layout *layout, uint32_t node, uint64_t size,
                                         snap_error *error) {
    uint32_t rest = snap_layout_new_node(layout, error);
    if (!rest)
        return 0;
    snap_node *nodes = layout->nodes.at;
    nodes[rest] = nodes[node];
    nodes[rest].address += size;
    nodes[rest].size -= size;
    nodes[rest].previous = node;
    nodes[nodes[node].next].previous = rest;
    nodes[node].next = rest;
    nodes[node].size = size;
    return snap_map_put(&layout->by_address, nodes[rest].address, rest, error) ? rest : 0;
}

static inline void snap_layout_absorb_next(snap_layout *layout, uint32_t node) {
    snap_node *nodes = layout->nodes.at;
    uint32_t next = nodes[node].next;
    snap_map_remove(&layout->by_address, nodes[next].address);
    nodes[node].size += nodes[next].size;
    nodes[node].next = nodes[next].next;
    nodes[nodes[next].next].previous = node;
    snap_layout_vacate(layout, next);
}

// Frees a block, and returns the free block that it becomes a part of.
static inline uint32_t snap_layout_release(snap_layout *layout, uint32_t node) {
    snap_node *nodes = layout->nodes.at;
    uint32_t previous = nodes[node].previous;
    nodes[node].state = SNAP_BLOCK_FREE;
    if (nodes[nodes[node].next].state == SNAP_BLOCK_FREE)
        snap_layout_absorb_next(layout, node);
    if (nodes[previous].state != SNAP_BLOCK_FREE)
        return node;
    snap_layout_absorb_next(layout, previous);
    return previous;
}

static inline bool snap_node_is_live(const snap_node *node) {
    return node->state == SNAP_BLOCK_ALLOCATED || node->state == SNAP_BLOCK_PENDING;
}

static inline bool snap_layout_fills_range(const snap_layout *layout, uint32_t node) {
    const snap_node *nodes = layout->nodes.at;
    return !nodes[node].previous && nodes[nodes[node].next].state == SNAP_NODE_FENCE;
}

#endif
