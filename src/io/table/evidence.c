#include "io/table/evidence.h"

#include "base/error.h"
#include "io/table/numbers.h"

kiln_status refuse_cell(const survey *work, const placed_cell *cell, const char *fault, const char *advice) {
    return fail_at_cell(work->plan, cell->line, cell->column, cell->letters, fault, advice);
}

kiln_status refuse_word(const survey *work, const placed_cell *word, const char *advice) {
    if (length_of(word->letters) > LONGEST_NUMBER)
        return refuse_cell(work, word, cause("is longer than the %d characters of a number", LONGEST_NUMBER),
                           advice);
    return refuse_cell(work, word, "is not a number", advice);
}

/* False if it is no number. */
static bool note_marks(survey *work, const placed_cell *cell) {
    spelled_number spelled[MARK_COUNT];
    bool with_point = spell_number(cell->letters, '.', &spelled[POINT]);
    bool is_whole = with_point && spelled[POINT].is_whole && !spelled[POINT].is_grouped;
    work->whole_count += is_whole;
    if (is_whole) return true;
    bool with_comma = spell_number(cell->letters, ',', &spelled[COMMA]);
    if (with_point != with_comma) {
        note_first(&work->proofs[with_comma], cell);
        work->has_sure_thousands |= spelled[with_comma].is_grouped;
    } else if (with_point && (spelled[POINT].is_grouped || spelled[COMMA].is_grouped)) {
        note_first(&work->doubts[spelled[POINT].is_grouped ? COMMA : POINT], cell);
    }
    return with_point || with_comma;
}

line_summary summarise_line(const table_plan *plan, const table_line *line, survey *notes) {
    line_summary summary = {*line, .first_filled = INT64_MAX};
    placed_cell cell = {.line = line->number};
    for (cell_reader cells = {line->letters, plan->delimiter}; next_cell(&cells, &cell.letters);
         cell.column++) {
        summary.cell_count++;
        if (!length_of(cell.letters)) continue;
        summary.first_filled = smaller(summary.first_filled, cell.column);
        summary.end_filled = cell.column + 1;
        if (notes ? note_marks(notes, &cell) : is_number_cell(cell.letters)) {
            summary.number_count++;
        } else if (is_missing(cell.letters)) {
            summary.missing_count++;
        } else {
            summary.name_count += !is_placeholder(cell.letters);
            note_first(&summary.first_word, &cell);
            *(resembles_number(cell.letters) ? &summary.has_lookalike : &summary.has_plain_word) = true;
        }
        if (notes && cell.column > 0 && length_of(cell.letters) > 1)
            notes->has_leading_zero |= cell.letters.start[0] == '0' && is_digit(cell.letters.start[1]);
    }
    return summary;
}
