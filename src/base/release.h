/* Release numbers such as 580.65.06 and 12.6. */
#ifndef KILN_BASE_RELEASE_H
#define KILN_BASE_RELEASE_H

#include "base/common.h"

enum { MAX_RELEASE_PARTS = 4 };

/* Zero is an unknown release. */
typedef struct {
    int count, parts[MAX_RELEASE_PARTS];
    char name[40]; /* As it was written, with any leading zeros. */
} release;

/* The one that `string`, which may be NULL, starts with. */
release parse_release(const char *string);
/* The first in `string` that has at least two parts. */
release find_release(const char *string);
/* Negative if `a` is older. Only the parts that both have count, so 12 equals 12.6. */
int compare_releases(const release *a, const release *b);

#endif
