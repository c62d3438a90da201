/* The lines above a table's first row: titles, and the columns' names. */
#include "io/table/evidence.h"

#include "base/error.h"
#include "io/table/numbers.h"

#include <inttypes.h>

kiln_status find_first_row(survey *work) {
    table_plan *plan = work->plan;
    placed_cell culprit = {0};
    line_reader lines = work->headings = plan->rows;
    for (;;) {
        table_line line;
        TRY(next_line(&lines, &line));
        if (!line.letters.start) break;
        line_summary summary = summarise_line(plan, &line, NULL);
        if (summary.end_filled == 0) continue;
        if (!summary.first_word.letters.start) {
            work->first_row = summary;
            return KILN_OK;
        }
        if (summary.number_count || summary.has_lookalike) note_first(&culprit, &summary.first_word);
        work->header = summary;
        work->heading_count++;
        plan->rows = lines;
    }
    if (culprit.letters.start) return refuse_word(work, &culprit, WORD_ADVICE);
    return fail_at_line(plan->rows.name, lines.lines_passed, "the file ends without a line of numbers",
                        "Check that it is a table of numbers, and that whatever writes it has finished.");
}

/* Above one column, "about 1.5" may as well be the first value as its name. */
static bool may_be_lone_value(const survey *work, const table_line *line) {
    if (work->plan->end_column > 1 || line->number + 1 != work->first_row.line.number) return false;
    span word = {0};
    for (cell_reader words = {line->letters, ANY_BLANKS}; next_cell(&words, &word);) continue;
    return word.start && is_number_cell(word);
}

static bool may_be_row(const survey *work, const line_summary *heading) {
    return heading->number_count || heading->has_lookalike || heading->missing_count >= heading->name_count ||
           may_be_lone_value(work, &heading->line);
}

/* A heading with numbers in it, or with what stands for them, may be a row with a mistake, unless it has a
 * shape of its own. Just above the rows that is no sign: their cells may have run together, as in 1.5-2.5. */
kiln_status check_headings(const survey *work) {
    table_line line;
    for (line_reader lines = work->headings;;) {
        TRY(next_line(&lines, &line));
        if (line.number >= work->first_row.line.number) return KILN_OK;
        line_summary heading = summarise_line(work->plan, &line, NULL);
        if (!heading.first_word.letters.start || !may_be_row(work, &heading)) continue;
        bool starts_with_number = heading.number_count && heading.first_word.column > heading.first_filled;
        bool is_garbled =
            heading.has_lookalike && !heading.has_plain_word && line.number == work->header.line.number;
        if (starts_with_number || is_garbled || heading.end_filled == work->first_row.end_filled ||
            heading.end_filled == work->plan->end_column)
            return refuse_word(
                work, &heading.first_word,
                remedy("Correct it. If the line is a header or a title, give skip_lines=%" PRId64
                           SKIP_LINES_FLAG,
                       line.number));
    }
}

bool has_column_names(const survey *work) {
    const line_summary *header = &work->header;
    return header->line.letters.start && header->end_filled - header->first_filled > 1 &&
           !header->number_count && header->line.number + 1 == work->first_row.line.number;
}

/* Names may have blanks in them, so only other delimiters let them be counted. */
kiln_status fit_column_names(survey *work) {
    table_plan *plan = work->plan;
    const line_summary *header = &work->header;
    if (!has_column_names(work) || plan->delimiter == ANY_BLANKS) return KILN_OK;
    if (header->cell_count < plan->end_column || header->end_filled > work->fewest_cells)
        return fail_at_line(
            plan->rows.name, header->line.number,
            cause("the header has %" PRId64 " columns, but the rows have %" PRId64, header->end_filled,
                  plan->end_column),
            remedy("Put quotes around numbers that have the delimiter in them. If the rows are right, "
                   "give skip_lines=%" PRId64 SKIP_LINES_FLAG,
                   header->line.number));
    plan->first_column = smaller(plan->first_column, header->first_filled);
    plan->end_column = larger(plan->end_column, header->end_filled);
    return KILN_OK;
}
