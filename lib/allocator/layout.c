#include "allocator/layout.h"

bool snap_layout_stock(snap_layout *layout, snap_error *error) {
    enum { BATCH = 64 };
    size_t first = layout->nodes.count;
    if (first > UINT32_MAX - BATCH)
        return snap_no_memory(error);
    if (!snap_extend(&layout->nodes, first + BATCH, error))
        return false;
    layout->nodes.at[0].state = SNAP_NODE_VACANT;
    for (size_t node = first + BATCH - 1; node >= SNAP_MAX(first, 1); node--)
        snap_layout_vacate(layout, (uint32_t)node);
    return true;
}

uint32_t snap_layout_fence_after(const snap_layout *layout, uint64_t address) {
    const snap_tree_entry *entry = snap_tree_ceiling(&layout->fences, address, 1);
    return entry ? (uint32_t)entry->value : 0;
}

static uint64_t range_start(const snap_layout *layout, uint32_t fence) {
    return layout->nodes.at[fence].address - layout->nodes.at[fence].size;
}

bool snap_layout_overlaps(const snap_layout *layout, uint64_t address, uint64_t size) {
    uint32_t fence = snap_layout_fence_after(layout, address);
    return fence && range_start(layout, fence) < address + size;
}

uint32_t snap_layout_find(const snap_layout *layout, uint64_t address) {
    uint32_t front = snap_map_get(&layout->by_address, address);
    if (front)
        return front;
    uint32_t fence = snap_layout_fence_after(layout, address);
    if (!fence || range_start(layout, fence) > address)
        return 0;
    const snap_node *nodes = layout->nodes.at;
    front = snap_map_get(&layout->by_address, range_start(layout, fence));
    for (uint32_t back = nodes[fence].previous;; front = nodes[front].next, back = nodes[back].previous) {
        if (nodes[back].address <= address)
            return back;
        if (address - nodes[front].address < nodes[front].size)
            return front;
    }
}

static bool joins(const snap_node *node, const snap_segment *pages) {
    return node->flags & pages->flags & SNAP_EXPANDABLE && node->stream == pages->stream;
}

uint32_t snap_layout_joins_before(const snap_layout *layout, const snap_segment *pages) {
    const snap_tree_entry *entry = snap_tree_floor(&layout->fences, pages->address, 0);
    if (!entry || entry->major != pages->address || !joins(&layout->nodes.at[entry->value], pages))
        return 0;
    return layout->nodes.at[entry->value].previous;
}

uint32_t snap_layout_joins_after(const snap_layout *layout, const snap_segment *pages) {
    uint32_t node = snap_map_get(&layout->by_address, pages->address + pages->size);
    return node && joins(&layout->nodes.at[node], pages) ? node : 0;
}

// Ends a range that starts at `start` behind the block `last`.
static bool add_fence(snap_layout *layout, uint32_t last, uint64_t start, snap_error *error) {
    uint32_t fence = snap_layout_new_node(layout, error);
    if (!fence)
        return false;
    snap_node *nodes = layout->nodes.at;
    nodes[fence] = nodes[last];
    nodes[fence].state = SNAP_NODE_FENCE;
    nodes[fence].address += nodes[last].size;
    nodes[fence].size = nodes[fence].address - start;
    nodes[fence].previous = last;
    nodes[last].next = fence;
    return snap_tree_put(&layout->fences, nodes[fence].address, 0, fence, error);
}

static void drop_fence(snap_layout *layout, uint32_t fence) {
    snap_tree_remove(&layout->fences, layout->nodes.at[fence].address, 0);
    snap_layout_vacate(layout, fence);
}

uint32_t snap_layout_add(snap_layout *layout, const snap_segment *segment, snap_error *error) {
    uint32_t before = snap_layout_joins_before(layout, segment);
    uint32_t after = snap_layout_joins_after(layout, segment);
    uint32_t node = snap_layout_new_node(layout, error);
    if (!node || !snap_map_put(&layout->by_address, segment->address, node, error))
        return 0;
    snap_node *nodes = layout->nodes.at;
    nodes[node] = (snap_node){.address = segment->address,
                              .size = segment->size,
                              .previous = before,
                              .next = after,
                              .flags = segment->flags & (SNAP_SMALL | SNAP_EXPANDABLE),
                              .pool = segment->pool,
                              .stream = segment->stream};
    uint64_t start = segment->address;
    if (before) {
        start = range_start(layout, nodes[before].next);
        drop_fence(layout, nodes[before].next);
        nodes[before].next = node;
    }
    if (after) {
        snap_node *fence = &nodes[snap_layout_fence_after(layout, nodes[after].address)];
        fence->size = fence->address - start;
        nodes[after].previous = node;
    } else if (!add_fence(layout, node, start, error)) {
        return 0;
    }
    return snap_layout_release(layout, node);
}

bool snap_layout_remove(snap_layout *layout, uint32_t node, uint64_t address, uint64_t size,
                        snap_error *error) {
    uint64_t skipped = address - layout->nodes.at[node].address;
    if (skipped && !(node = snap_layout_split(layout, node, skipped, error)))
        return false;
    if (size < layout->nodes.at[node].size && !snap_layout_split(layout, node, size, error))
        return false;

    snap_node *nodes = layout->nodes.at;
    uint32_t before = nodes[node].previous, after = nodes[node].next;
    uint32_t fence = snap_layout_fence_after(layout, address);
    uint64_t start = range_start(layout, fence);
    snap_map_remove(&layout->by_address, address);
    snap_layout_vacate(layout, node);
    if (after == fence) {
        drop_fence(layout, fence);
    } else {
        nodes[fence].size = nodes[fence].address - nodes[after].address;
        nodes[after].previous = 0;
    }
    return !before || add_fence(layout, before, start, error);
}

bool snap_layout_grow(snap_layout *layout, uint32_t node, uint64_t more, snap_error *error) {
    if (!snap_layout_split(layout, layout->nodes.at[node].next, more, error))
        return false;
    snap_layout_absorb_next(layout, node);
    return true;
}

void snap_layout_free(snap_layout *layout) {
    free(layout->nodes.at);
    snap_map_free(&layout->by_address);
    snap_tree_free(&layout->fences);
    *layout = (snap_layout){0};
}
