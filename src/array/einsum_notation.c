#include "array/einsum_notation.h"

#include <stdio.h>
#include <string.h>

/* In the order in which an implicit result has them. */
static const char letters[LETTER_COUNT + 1] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

label_text show_label(int label) {
    label_text shown;
    if (label < LETTER_COUNT)
        snprintf(shown.text, sizeof shown.text, "'%c'", letters[label]);
    else
        snprintf(shown.text, sizeof shown.text, "axis %d of the ellipsis", LETTER_COUNT - 1 - label);
    return shown;
}

typedef struct {
    const char *subscripts, *next;
} reader;

/* The letters of one operand, or of the result. */
typedef struct {
    label_list named;
    int ellipsis; /* How many letters come before it, or -1. */
} term;

static kiln_status refuse_notation(const reader *in, const char *reason) {
    return refuse(KILN_ERROR_VALUE, cause("in \"%.200s\", %s", in->subscripts, reason),
                  "Give a letter for each axis of each operand, as in \"ij,jk->ik\" or \"...ii->...\".");
}

static kiln_status refuse_next(const reader *in) {
    return refuse_notation(
        in, cause("what stands at character %td is out of place", in->next - in->subscripts + 1));
}

static kiln_status read_term(reader *in, term *read) {
    *read = (term){.ellipsis = -1};
    for (; *in->next; in->next++) {
        const char *letter = strchr(letters, *in->next);
        if (letter && read->named.count == KILN_MAX_RANK)
            return refuse_notation(in, cause("an array would have more than %d dimensions", KILN_MAX_RANK));
        if (letter) {
            read->named.at[read->named.count++] = (uint8_t)(letter - letters);
        } else if (!strncmp(in->next, "...", 3) && read->ellipsis < 0) {
            read->ellipsis = read->named.count;
            in->next += 2;
        } else if (*in->next != ' ') {
            break;
        }
    }
    return KILN_OK;
}

static label_list with_ellipsis_spelt_out(const term *of, int unnamed) {
    label_list all = {0};
    for (int i = 0; i <= of->named.count; i++) {
        for (int back = unnamed; i == of->ellipsis && back > 0; back--)
            all.at[all.count++] = (uint8_t)(LETTER_COUNT + back - 1);
        if (i < of->named.count) all.at[all.count++] = of->named.at[i];
    }
    return all;
}

/* What the operands' terms leave for that of the result. */
typedef struct {
    int uses[LETTER_COUNT], unnamed;
} census;

static kiln_status read_operand_term(reader *in, int number, const node *operand, label_list *labels,
                                     census *seen) {
    term read;
    TRY(read_term(in, &read));
    if (*in->next && *in->next != ',' && strncmp(in->next, "->", 2) != 0) return refuse_next(in);
    int unnamed = rank_of(operand) - read.named.count;
    if (unnamed < 0 || (unnamed > 0 && read.ellipsis < 0))
        return refuse_notation(in, cause("operand %d has %d labels, but its shape is %s", number,
                                         read.named.count, show_shape(shape_of(operand)).text));
    for (int i = 0; i < read.named.count; i++) seen->uses[read.named.at[i]]++;
    seen->unnamed = (int)larger(seen->unnamed, unnamed);
    *labels = with_ellipsis_spelt_out(&read, unnamed);
    return KILN_OK;
}

static kiln_status read_result_term(reader *in, const census *seen, term *read) {
    in->next += strlen("->");
    TRY(read_term(in, read));
    if (*in->next) return refuse_next(in);
    if (seen->unnamed > 0 && read->ellipsis < 0)
        return refuse_notation(in, "the operands have axes in an ellipsis, but the result has no ellipsis");
    label_set earlier = 0;
    for (int i = 0; i < read->named.count; i++) {
        int label = read->named.at[i];
        if (seen->uses[label] == 0 || has_label(earlier, label))
            return refuse_notation(in, cause("the result has %s %s", show_label(label).text,
                                             seen->uses[label] ? "twice" : "but no operand does"));
        earlier |= only_label(label);
    }
    return KILN_OK;
}

kiln_status read_einsum_notation(const char *subscripts, int count, node *const *operands, label_list *labels,
                                 label_list *result) {
    reader in = {subscripts, subscripts};
    int term_count = 1;
    for (const char *each = subscripts; *each && *each != '-'; each++) term_count += *each == ',';
    if (term_count != count)
        return refuse_notation(
            &in, cause("there are labels for %d operands, but %d are given", term_count, count));
    census seen = {0};
    for (int i = 0; i < count; i++) {
        in.next += i > 0;
        TRY(read_operand_term(&in, i, operands[i], &labels[i], &seen));
    }
    term last = {.ellipsis = 0};
    int rank = seen.unnamed;
    if (*in.next) {
        TRY(read_result_term(&in, &seen, &last));
        rank += last.named.count;
    } else {
        for (int label = 0; label < LETTER_COUNT; label++)
            if (seen.uses[label] == 1 && ++rank <= KILN_MAX_RANK)
                last.named.at[last.named.count++] = (uint8_t)label;
    }
    if (rank > KILN_MAX_RANK)
        return refuse_notation(
            &in, cause("the result would have %d dimensions; the most is %d", rank, KILN_MAX_RANK));
    *result = with_ellipsis_spelt_out(&last, seen.unnamed);
    return KILN_OK;
}
