// Tables for people. Rows are held back in batches to learn the columns' widths, which only ever grow.
#include "output/table_state.h"
#include <errno.h>
#include <snap/terminal.h>
#include <snap/units.h>

enum {
    BATCH_BYTES = 256 << 10,
    BAR_WIDTH = 16,
    GAP = 2,
    WIDEST_COLUMN = 80, // a longer cell pushes its own row aside, and no other
};

static void put_cell(snap_sink *sink, snap_column_type type, const snap_cell *cell) {
    if (cell->kind == SNAP_CELL_ABSENT)
        return;
    if (cell->kind == SNAP_CELL_TEXT)
        snap_put_printable(sink, cell->text, "\\");
    else if (cell->kind == SNAP_CELL_REAL && type == SNAP_COLUMN_BAR)
        snap_put_bar(sink, cell->real, BAR_WIDTH);
    else if (cell->kind == SNAP_CELL_REAL && type == SNAP_COLUMN_SHARE)
        snap_put_string(sink, snap_readable_share(cell->real).text);
    else if (cell->kind == SNAP_CELL_UNSIGNED && type == SNAP_COLUMN_BYTES)
        snap_put_string(sink, snap_readable_size(cell->natural).text);
    else if (cell->kind == SNAP_CELL_SIGNED && type == SNAP_COLUMN_BYTES)
        snap_put_string(sink, snap_readable_change(cell->integer).text);
    else if (cell->kind == SNAP_CELL_UNSIGNED && type == SNAP_COLUMN_ADDRESS)
        snap_put_hex(sink, cell->natural);
    else
        snap_plain_number(sink, type, cell);
}

static void hold(snap_table *table, snap_field *field, const snap_cell *cell) {
    snap_sink *text = &table->text;
    size_t start = text->size;
    put_cell(text, field->type, cell);
    snap_held_cell held = {.size = text->size - start};
    if (held.size)
        held.width = field->type == SNAP_COLUMN_BAR
                         ? BAR_WIDTH
                         : snap_display_width((snap_text){text->bytes + start, held.size});
    field->width = SNAP_MAX(field->width, SNAP_MIN(held.width, WIDEST_COLUMN));
    snap_error ignored;
    if (!snap_push(&table->held, held, &ignored))
        text->failure = ENOMEM;
}

static void hold_header(snap_table *table) {
    for (size_t i = 0; i < table->fields.count && !table->options.no_header; i++) {
        snap_field *field = &table->fields.at[i];
        snap_cell name = snap_cell_string(table->columns[field->column].name);
        name = snap_cell_if(field->type != SNAP_COLUMN_BAR, name);
        hold(table, field, &name);
    }
}

// Returns where the next row's text starts. Spaces are owed until a cell follows, so that no line ends in
// them.
static size_t put_row(snap_table *table, const snap_held_cell *cells, size_t at, bool header) {
    size_t owed = 0;
    for (size_t i = 0; i < table->fields.count; i++) {
        const snap_field *field = &table->fields.at[i];
        size_t spare = field->width - SNAP_MIN(cells[i].width, field->width);
        bool left = field->type == SNAP_COLUMN_TEXT, bar = field->type == SNAP_COLUMN_BAR;
        owed += left ? 0 : spare;
        if (cells[i].size) {
            bool styled = table->options.colour && (header || bar);
            snap_put_spaces(table->sink, owed);
            snap_put_style(table->sink, styled, header ? SNAP_BOLD : SNAP_BLUE);
            snap_put(table->sink, table->text.bytes + at, cells[i].size);
            snap_put_style(table->sink, styled, SNAP_PLAIN);
            owed = 0;
        }
        at += cells[i].size;
        owed += GAP + (left ? spare : 0);
    }
    snap_put_char(table->sink, '\n');
    return at;
}

// `rows` is the table's count with those that are held.
static void put_batch(snap_table *table, uint64_t rows) {
    if (table->text.failure)
        return;
    bool with_header = table->held.count > rows * table->fields.count;
    for (size_t cell = 0, at = 0; cell < table->held.count; cell += table->fields.count)
        at = put_row(table, &table->held.at[cell], at, with_header && !cell);
    table->held.count = table->text.size = 0;
}

void snap_aligned_row(snap_table *table, const snap_cell *cells) {
    if (!table->rows)
        hold_header(table);
    for (size_t i = 0; i < table->fields.count; i++)
        hold(table, &table->fields.at[i], &cells[table->fields.at[i].column]);
    if (table->text.size + table->held.count >= BATCH_BYTES)
        put_batch(table, table->rows + 1);
}

void snap_aligned_finish(snap_table *table) {
    if (!table->rows)
        hold_header(table);
    put_batch(table, table->rows);
}
